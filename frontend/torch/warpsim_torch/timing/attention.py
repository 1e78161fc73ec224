"""Fused attention: FlashAttention-2, the memory-efficient kernels, and cuDNN's."""
from dataclasses import dataclass

from .arithmetic import DIVIDE, EXP, FREE, LOG, PHILOX, Cost
from .call import Call, Kernel, Tensor, workspace
from .elementwise import dense, fill
from .launch import Gpu, Launch, ceil_div, ceil_power_of_two
from .registry import for_kernels, for_operators
from .sweep import Pass, sweep, transposed, warp_sum
from .tiles import Tile, has_warpgroups, tiled


@dataclass(frozen=True)
class _Attention:
    query: Tensor
    key: Tensor
    value: Tensor
    output: Tensor
    mask: Tensor | None
    batch: int
    key_heads: int
    group: int  # the query heads that share one of those
    queries: int
    keys: int
    depth: int
    is_causal: bool
    has_dropout: bool

    @property
    def row_bytes(self) -> int:
        return self.depth * self.query.item

    def products(self, rows: int, columns: int) -> float:
        """Single precision takes three products of tf32, each at half the rate."""
        return rows * columns * 32 * ceil_div(self.depth, 32) * (6 if self.query.item == 4 else 1)

    def mask_tile(self, rows: int, columns: int, steps: int, batch: int, heads: list[int], tiles: int) -> Tile | None:
        """The last three are dimensions of the grid."""
        if self.mask is None:
            return None
        by_batch, by_head, by_row, _ = self.mask.expanded([self.batch, self.key_heads * self.group, self.queries,
                                                           self.keys]).strides
        dims = [batch] * bool(by_batch) + heads * bool(by_head) + [tiles] * bool(by_row)
        return Tile(self.mask, rows * columns * self.mask.item, dims, steps if by_row else 1)

    def score_cost(self) -> Cost:
        """For each score, beside the softmax."""
        return (Cost(3) if self.mask else FREE) + (PHILOX * (1 / 8) + 3 if self.has_dropout else FREE)


def _attention(call: Call) -> _Attention:
    query, key = call["query"], call["key"]
    if "cudnn" not in call.name:  # PyTorch's own kernels have the heads after the sequence
        query, key = (tensor.expanded([1, *tensor.shape][-4:]).permuted(0, 2, 1, 3) for tensor in (query, key))
    batch, heads, queries, depth = query.shape
    return _Attention(query, key, call["value"], call.outputs[0], call["attn_bias"] or call["bias"], batch, key.shape[1],
                      heads // key.shape[1], queries, key.shape[2], depth,
                      bool(call["is_causal"] or call["custom_mask_type"]) and queries > 1, bool(call["dropout_p"]))


def _forward(a: _Attention, gpu: Gpu, rows: int, columns: int, warps: int, *, shared_bytes: int, stages: int = 2,
             splits: int = 1, packs_heads: bool = False, by_warpgroups: bool = False, setup: Cost,
             each_step: Cost) -> Launch:
    """A block has `rows` queries, and takes `columns` keys at a step. In decoding, the heads of a group are its rows."""
    group, queries = (1, a.group * a.queries) if packs_heads else (a.group, a.queries)
    tiles, steps = ceil_div(queries, rows), ceil_div(ceil_div(a.keys, columns), splits)
    own_rows, own_columns = ceil_div(queries, tiles), ceil_div(a.keys, steps * splits)
    # The longest blocks start first.
    grid, (tile, batch, head, member, split) = (tiles, a.batch, a.key_heads, group, splits), range(5)
    result = a.output if splits == 1 else workspace(0, "float32")
    each_step += a.score_cost() * (rows * columns / (32 * warps))
    return tiled(gpu, grid, steps, warps=warps, products=(a.products(rows, columns),) * 2, stages=stages,
                 shared_bytes=shared_bytes, by_warpgroups=by_warpgroups, scores=rows * columns,
                 causal_dim=tile if a.is_causal and a.queries == a.keys else None, before=setup, each_step=each_step,
                 after=DIVIDE * 2 + LOG + 2 * rows * a.depth / (32 * warps),
                 held=Tile(a.query, own_rows * a.row_bytes, [batch, head, member, tile]),
                 left=Tile(a.key, own_columns * a.row_bytes, [batch, head, split], steps),
                 right=Tile(a.value, own_columns * a.row_bytes, [batch, head, split], steps),
                 direct=a.mask_tile(own_rows, own_columns, steps, batch, [head, member], tile),
                 result=Tile(result, own_rows * a.depth * result.item, [split, batch, head, member, tile]))


def _merge_splits(a: _Attention, splits: int, threads: int) -> Launch:
    parts = transposed(workspace(0, "float32"), a.output.count, splits)
    return sweep([threads], [Pass([parts.narrowed(1, 0, 1)], cost=EXP * 2 + LOG, after=warp_sum(splits) * 2),
                             Pass([parts], cost=Cost(2)), Pass(outputs=[a.output.viewed([a.output.count, 1])])],
                 unroll=4, rows_along_x=True)


def _sums(a: _Attention) -> Tensor:
    """The queries' gradient, which every block of keys adds to."""
    return workspace(1, "float32", a.query.count)


def _backward(a: _Attention, call: Call, gpu: Gpu, rows: int, columns: int, warps: int, *, shared_bytes: int,
              stages: int = 2, by_warpgroups: bool = False, splits: int | None = None, setup: Cost,
              each_step: Cost) -> Launch:
    """A block has `columns` keys, and takes `rows` queries at a step: two products before the softmax, three after."""
    tiles, steps = ceil_div(a.keys, columns), ceil_div(a.queries, rows)
    own_rows, own_columns = ceil_div(a.queries, steps), ceil_div(a.keys, tiles)
    is_causal, period = a.is_causal and a.queries == a.keys, steps
    if splits is not None and splits < tiles:  # a block takes several tiles of keys in turn
        steps = ceil_div((steps + 1) * tiles, 2 * splits) if is_causal else steps * ceil_div(tiles, splits)
        tiles, is_causal = splits, False
    grid, (tile, batch, head, member) = (tiles, a.batch, a.key_heads, a.group), range(4)
    heads, one = [batch, head, member], a.products(rows, columns)
    each_step += (a.score_cost() + 4) * (rows * columns / (32 * warps))
    return tiled(gpu, grid, steps, warps=warps, products=(2 * one, 3 * one), stages=stages, shared_bytes=shared_bytes,
                 by_warpgroups=by_warpgroups, scores=rows * columns, causal_dim=tile if is_causal else None,
                 before=setup, each_step=each_step, after=Cost(4 * columns * a.depth / (32 * warps)),
                 held=Tile(a.key, 2 * own_columns * a.row_bytes, [batch, head, tile]),
                 left=Tile(a.query, own_rows * a.row_bytes, heads, period),
                 right=Tile(call[0], own_rows * a.row_bytes, heads, period),
                 direct=a.mask_tile(own_rows, own_columns, period, batch, [head, member], tile),
                 added=Tile(_sums(a), own_rows * a.depth * 4, heads, period),
                 result=Tile(call.outputs[1], 2 * own_columns * a.row_bytes, [*heads, tile]))


def _begin_backward(a: _Attention, call: Call) -> Launch:
    """Each row's sum of the output times its gradient; and the queries' gradient is cleared."""
    return dense(_sums(a), [call[0], call["out"]], Cost(6))


def _end_backward(a: _Attention, call: Call) -> Launch:
    return dense(call.outputs[0], [_sums(a)], Cost(3))


_SETUP, _STEP = Cost(300), Cost(60)  # finding a block's tiles in each tensor; moving on to the next


@for_kernels("flash_fwd_kernel flash_fwd_splitkv_kernel")
def _flash(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    a, (_, rows, columns, warps) = _attention(call), kernel.numbers[:4]
    packs_heads = a.queries == 1 and a.mask is None
    heads = a.batch * a.key_heads * (1 if packs_heads else a.group)
    return _forward(a, gpu, rows, columns, warps, shared_bytes=kernel.shared_bytes, packs_heads=packs_heads,
                    splits=max(kernel.blocks // (kernel.grid[0] * heads), 1), setup=_SETUP, each_step=_STEP)


@for_kernels("flash_fwd_splitkv_combine_kernel")
def _flash_merge(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    return _merge_splits(_attention(call), kernel.earlier[-1].grid[1], kernel.threads)


@for_kernels("flash_bwd_dot_do_o_kernel")
def _flash_begin_backward(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    return _begin_backward(_attention(call), call)


@for_kernels("flash_bwd_dq_dk_dv_loop_seqk_parallel_kernel")
def _flash_backward(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    _, rows, columns, warps = kernel.numbers[:4]
    return _backward(_attention(call), call, gpu, rows, columns, warps, shared_bytes=kernel.shared_bytes, setup=_SETUP,
                     each_step=_STEP)


@for_kernels("flash_bwd_convert_dq_kernel")
def _flash_end_backward(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    return _end_backward(_attention(call), call)


@for_kernels("fmha_cutlassF")
def _efficient(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    """Its scores go through shared memory, and it fetches keys and values only as it comes to them."""
    rows, columns = kernel.numbers[1:3]
    return _forward(_attention(call), gpu, rows, columns, kernel.threads // 32, shared_bytes=kernel.shared_bytes, stages=1,
                    setup=_SETUP, each_step=_efficient_step(call))


@for_kernels("fmha_cutlassB")
def _efficient_backward(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    rows, columns = kernel.numbers[3:5]
    return _backward(_attention(call), call, gpu, rows, columns, kernel.threads // 32, shared_bytes=kernel.shared_bytes,
                     stages=1, splits=kernel.grid[0], setup=_SETUP, each_step=_efficient_step(call) * 2.5)


def _efficient_step(call: Call) -> Cost:
    """Each product sets up its own pipeline. In single precision, each operand is split into two of tf32."""
    return Cost(1600 if call["query"].item == 4 else 600)


@for_operators("_scaled_dot_product_cudnn_attention _cudnn_attention_forward")
def _cudnn(call: Call, gpu: Gpu) -> list[Launch]:
    a = _attention(call)
    if a.queries == 1:
        tiles, heads = ceil_div(a.keys, 128), a.batch * a.key_heads
        splits = min(ceil_power_of_two(ceil_div(gpu.sm_count, heads)), tiles) if tiles > 4 else 1
        main = _forward(a, gpu, 16, 128, 4, shared_bytes=4 * 128 * a.row_bytes, splits=splits, packs_heads=True,
                        setup=_SETUP, each_step=_STEP)
        return [main, _merge_splits(a, splits, 256)] if splits > 1 else [main]
    if not has_warpgroups(gpu):
        return [_forward(a, gpu, 128, 64, 4, shared_bytes=384 * a.row_bytes, setup=_SETUP, each_step=_STEP)]
    # The counter from which blocks take their tiles is cleared first.
    return [fill(4), _forward(a, gpu, 128, 128, 8, shared_bytes=gpu.shared_bytes_per_block, by_warpgroups=True,
                              setup=_SETUP, each_step=_STEP)]


@for_operators("_scaled_dot_product_cudnn_attention_backward _cudnn_attention_backward")
def _cudnn_backward(call: Call, gpu: Gpu) -> list[Launch]:
    a = _attention(call)
    return [_begin_backward(a, call),
            _backward(a, call, gpu, 64, 128, 8, shared_bytes=gpu.shared_bytes_per_block, by_warpgroups=has_warpgroups(gpu),
                      setup=_SETUP, each_step=_STEP), _end_backward(a, call)]
