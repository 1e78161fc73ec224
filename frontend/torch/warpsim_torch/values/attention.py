"""The three fused attentions. They differ in how their tensors are laid out, and in where a causal mask is anchored."""
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .functions import computes, seed_generator, state

_MOST_SCORES = 1 << 22  # that are held at once, unless one head has more


@dataclass
class Attention:
    """Tensors are (batch, heads, rows, width). Sequences of many lengths lie end to end, in a batch of one."""
    query: Tensor
    key: Tensor
    value: Tensor
    scale: float | None
    dropout: float
    bias: Tensor | None = None
    before: int | None = None  # how far from the diagonal a row sees
    after: int | None = None
    diagonal_ends_in_corner: bool = False
    starts: tuple[Tensor | None, Tensor | None] = (None, None)  # of the queries' and the keys' sequences

    def sequences(self) -> list[tuple[int, slice, slice]]:
        if self.starts[0] is None or self.starts[1] is None:
            return [(batch, slice(None), slice(None)) for batch in range(len(self.query))]
        rows, columns = self.starts[0].tolist(), self.starts[1].tolist()
        return [(0, slice(*rows[at:at + 2]), slice(*columns[at:at + 2])) for at in range(len(rows) - 1)]

    def parts(self) -> Iterator[tuple[Any, Any, Tensor, Tensor | float]]:
        """Some heads of a sequence: where its queries lie, where its keys lie, its scores, and dropout's factors.

        The scores are (the keys' heads, the queries' heads for each, rows, columns).
        """
        key_heads, group = self.key.shape[1], self.query.shape[1] // self.key.shape[1]
        for batch, rows, columns in self.sequences():
            height, width = self.query[batch, 0, rows].shape[0], self.key[batch, 0, columns].shape[0]
            offsets = torch.arange(width) - torch.arange(height)[:, None]
            offsets -= width - height if self.diagonal_ends_in_corner else 0
            unseen = (offsets < -(height + width if self.before is None else self.before)) | (
                offsets > (height + width if self.after is None else self.after))
            step = max(1, _MOST_SCORES // max(1, group * height * width))
            for head in range(0, key_heads, step):
                queries = (batch, slice(head * group, (head + step) * group), rows)
                keys = (batch, slice(head, head + step), None, columns)
                scores = (self.grouped(self.query[queries]) @ self.key[keys].mT).mul_(self.factor)
                if self.bias is not None:
                    scores += self.grouped(self.bias.expand(*self.query.shape[:3], width)[queries])
                kept = (torch.rand(scores.shape) >= self.dropout) / (1 - self.dropout or 1) if self.dropout else 1.0
                yield queries, keys, scores.masked_fill_(unseen, -torch.inf), kept

    @property
    def factor(self) -> float:
        return self.query.shape[3] ** -0.5 if self.scale is None else self.scale

    def grouped(self, heads: Tensor) -> Tensor:
        return heads.unflatten(0, (-1, self.query.shape[1] // self.key.shape[1]))

    def forward(self) -> tuple[Tensor, Tensor]:
        """The output, and the logarithm of each row's sum. Both are 0 for a row that sees nothing."""
        output = self.query.new_zeros(*self.query.shape[:3], self.value.shape[3])
        log_sums = self.query.new_zeros(self.query.shape[:3])
        for queries, keys, scores, kept in self.parts():
            log_sum = scores.logsumexp(3, keepdim=True).nan_to_num_(torch.nan, torch.inf, 0)
            output[queries] = (scores.sub_(log_sum).exp_().mul_(kept) @ self.value[keys]).flatten(0, 1)
            log_sums[queries] = log_sum.flatten(0, 1)[..., 0]
        return output, log_sums

    def backward(self, grad: Tensor, output: Tensor, log_sums: Tensor, seed: Tensor, offset: Tensor,
                 for_bias: bool = False) -> list[Any]:
        if self.dropout:
            seed_generator(int(seed), int(offset))
        for_query, for_key, for_value = map(torch.zeros_like, (self.query, self.key, self.value))
        for_scores = self.query.new_zeros(*self.query.shape[:3], self.key.shape[2]) if for_bias else None
        for queries, keys, scores, kept in self.parts():
            own = self.grouped(grad[queries])
            weights = scores.sub_(self.grouped(log_sums[queries])[..., None]).exp_()
            for_value[keys] = ((weights * kept).mT @ own).sum(1, keepdim=True)
            mean = (own * self.grouped(output[queries])).sum(3, keepdim=True)
            weights *= (own @ self.value[keys].mT).mul_(kept).sub_(mean)
            for_query[queries] = (weights @ self.key[keys]).flatten(0, 1) * self.factor
            for_key[keys] = (weights.mT @ self.grouped(self.query[queries])).sum(1, keepdim=True) * self.factor
            if for_scores is not None:
                for_scores[queries] = weights.flatten(0, 1)
        return [for_query, for_key, for_value, for_scores]


def _random_state() -> Tensor:
    return torch.tensor(state, dtype=torch.uint64).view(torch.int64)


def _refuse(**arguments: Any) -> None:
    for name, value in arguments.items():
        if value is not None and value is not False:
            raise NotImplementedError(f"warpsim does not compute attention with {name}")


@computes("_scaled_dot_product_cudnn_attention")
def cudnn(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, keeps_log_sum: bool, dropout: float = 0.0,
          is_causal: bool = False, debug_mask: bool = False, scale: float | None = None) -> Any:
    attention = Attention(query, key, value, scale, dropout, bias, after=0 if is_causal else None)
    return *attention.forward(), None, None, None, None, *_random_state()


@computes("_scaled_dot_product_cudnn_attention_backward")
def cudnn_backward(grad: Tensor, query: Tensor, key: Tensor, value: Tensor, output: Tensor, log_sums: Tensor,
                   seed: Tensor, offset: Tensor, bias: Tensor | None, *rest: Any, scale: float | None = None) -> Any:
    dropout, is_causal = rest[-2:]
    attention = Attention(query, key, value, scale, dropout, bias, after=0 if is_causal else None)
    return attention.backward(grad, output, log_sums.reshape(query.shape[:3]), seed, offset)


def _heads_first(tensor: Tensor) -> Tensor:
    """From (batch, rows, heads, width), or the same without a batch; and back to that with one."""
    return (tensor if tensor.dim() == 4 else tensor[None]).transpose(1, 2)


def _flash(query: Tensor, key: Tensor, value: Tensor, starts: Any, dropout: float, is_causal: bool,
           scale: float | None = None, window_size_left: int | None = None, window_size_right: int | None = None,
           **others: Any) -> Attention:
    _refuse(**others)
    before, after = (None if size is None or size < 0 else size for size in (window_size_left, window_size_right))
    return Attention(_heads_first(query), _heads_first(key), _heads_first(value), scale, dropout, None, before,
                     0 if is_causal else after, True, starts)


@computes("_flash_attention_forward")
def flash(query: Tensor, key: Tensor, value: Tensor, query_starts: Tensor | None, key_starts: Tensor | None,
          most_rows: int, most_columns: int, dropout: float, is_causal: bool, debug_mask: bool, **options: Any) -> Any:
    attention = _flash(query, key, value, (query_starts, key_starts), dropout, is_causal, debug_mask=debug_mask,
                       **options)
    output, log_sums = attention.forward()
    return _heads_first(output), log_sums, _random_state()


@computes("_flash_attention_backward")
def flash_backward(grad: Tensor, query: Tensor, key: Tensor, value: Tensor, output: Tensor, log_sums: Tensor,
                   query_starts: Tensor | None, key_starts: Tensor | None, most_rows: int, most_columns: int,
                   dropout: float, is_causal: bool, random_state: Tensor, unused: Tensor, **options: Any) -> Any:
    attention = _flash(query, key, value, (query_starts, key_starts), dropout, is_causal, **options)
    seed, offset = random_state.view(torch.int64)
    grads = attention.backward(_heads_first(grad), _heads_first(output), log_sums.reshape(attention.query.shape[:3]),
                               seed, offset)
    return [_heads_first(each) for each in grads[:3]]


def _efficient(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, starts: Any, dropout: float, mask: int,
               scale: float | None, window: int | None) -> Attention:
    """`mask` is 0 for none, 1 for causal from the top left, and 2 for causal to the bottom right."""
    return Attention(_heads_first(query), _heads_first(key), _heads_first(value), scale, dropout, bias,
                     window - 1 if window else None, 0 if mask else None, mask == 2, starts)


def _each_sequence(attention: Attention, move: Callable[[Any, Any], None]) -> None:
    """The efficient kernels keep a padded row of sums for each sequence. `move` gets its place there, and in ours."""
    for number, (batch, rows, _) in enumerate(attention.sequences()):
        move((number, slice(None), slice(attention.query[batch, 0, rows].shape[0])), (batch, slice(None), rows))


@computes("_efficient_attention_forward")
def efficient(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, query_starts: Tensor | None,
              key_starts: Tensor | None, most_rows: int | None, most_columns: int | None, dropout: float, mask: int,
              keeps_log_sum: bool = False, scale: float | None = None, seqlen_k: Tensor | None = None,
              window_size: int | None = None) -> Any:
    _refuse(seqlen_k=seqlen_k)
    attention = _efficient(query, key, value, bias, (query_starts, key_starts), dropout, mask, scale, window_size)
    output, log_sums = attention.forward()
    rows = query.shape[1] if query_starts is None or most_rows is None else most_rows
    padded = log_sums.new_full((len(attention.sequences()), query.shape[2], -(-rows // 32) * 32), torch.inf)
    _each_sequence(attention, lambda theirs, ours: padded.__setitem__(theirs, log_sums[ours]))
    return _heads_first(output), padded, *_random_state()


@computes("_efficient_attention_backward")
def efficient_backward(grad: Tensor, query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, output: Tensor,
                       query_starts: Tensor | None, key_starts: Tensor | None, most_rows: int, most_columns: int,
                       padded: Tensor, dropout: float, seed: Tensor, offset: Tensor, mask: int, for_bias: bool,
                       scale: float | None = None, window_size: int | None = None, **_: Any) -> Any:
    attention = _efficient(query, key, value, bias, (query_starts, key_starts), dropout, mask, scale, window_size)
    log_sums = padded.new_zeros(attention.query.shape[:3])
    _each_sequence(attention, lambda theirs, ours: log_sums.__setitem__(ours, padded[theirs]))
    *grads, for_scores = attention.backward(_heads_first(grad), _heads_first(output), log_sums, seed, offset, for_bias)
    return *map(_heads_first, grads), for_scores
