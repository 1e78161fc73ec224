"""Host code for the operators that call cuDNN, cuFFT or cuSOLVER, which cannot even be rehearsed.

Each function here makes the copies and the outputs that PyTorch's would, and computes nothing.
"""
import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .description import map_tensors

aten = torch.ops.aten
HOST_CODE: dict[str, Callable[..., Any]] = {}


def _host_code(*names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The function takes the operator's arguments, less `out`. It gives NotImplemented if no library is called."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        def with_outputs(op: Any, *args: Any, **kwargs: Any) -> Any:
            given = [kwargs.pop(argument.name) for argument in op._schema.arguments if argument.is_out]
            _check_devices(op, args)
            result = function(op, *args, **kwargs)
            made = result if isinstance(result, tuple) else (result,)
            given = [out.resize_(like.shape) for out, like in zip(given, made)]
            return result if not given else tuple(given) if isinstance(result, tuple) else given[0]

        HOST_CODE.update({"aten::" + name: with_outputs for name in names})
        return function

    return register


def _check_devices(op: Any, args: Sequence[Any]) -> None:
    for argument, value in zip(op._schema.arguments, args):
        if isinstance(value, Tensor) and value.is_cpu and value.dim() > 0:
            raise RuntimeError(f"Expected all tensors to be on the same device, but got {argument.name} is on cpu, "
                               f"different from other tensors on cuda:0 (when checking argument in {op})")


def is_solver(name: str) -> bool:
    """Their outputs are sized by the CPU's, after a wait. On a card too, most wait to learn whether they failed."""
    solvers = r"aten::(_?linalg_(?!vector_norm|cross|_powsum|matrix_exp)|_?cholesky|geqrf|ormqr|triangular_solve)"
    return re.match(solvers, name) is not None


def may_be_called_by(name: str) -> bool:
    return name.partition(".")[0] in HOST_CODE or is_solver(name)


def _like_meta(op: Any, *args: Any) -> Tensor:
    meta = op(*map_tensors(lambda tensor: torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype,
                                                              device="meta"), args))
    return torch.empty_strided(meta.shape, meta.stride(), dtype=meta.dtype, device="cuda")


@_host_code("_fft_c2c", "_fft_r2c", "_fft_c2r")
def _fft(op: Any, *args: Any) -> Tensor:
    return _like_meta(op.overloadpacket.default, *args)


def _layout(*tensors: Tensor) -> torch.memory_format:
    """Channels last, if any of them is."""
    layout = {4: torch.channels_last, 5: torch.channels_last_3d}.get(tensors[0].dim(), torch.contiguous_format)
    is_chosen = any(torch._prims_common.suggest_memory_format(tensor) == layout for tensor in tensors)
    return layout if is_chosen and tensors[0].dtype != torch.float64 else torch.contiguous_format


def _empty(like: Tensor, layout: torch.memory_format, shape: Sequence[int] | None = None) -> Tensor:
    return torch.empty(like.shape if shape is None else shape, dtype=like.dtype, device="cuda", memory_format=layout)


def _convolved(x: Tensor, weight: Tensor, channels: int, sizes: list[int]) -> Tensor:
    if x.dtype != weight.dtype:
        raise RuntimeError(f"Input type ({x.type()}) and weight type ({weight.type()}) should be the same")
    layout = _layout(x, weight)
    for tensor in (x, weight):
        tensor.contiguous(memory_format=layout)
    return _empty(x, layout, [len(x), channels, *sizes])


@_host_code("cudnn_convolution")
def _convolution(op: Any, x: Tensor, weight: Tensor, padding: list[int], stride: list[int], dilation: list[int],
                 *_: Any) -> Tensor:
    sizes = [(size + 2 * pad - gap * (taps - 1) - 1) // step + 1
             for size, taps, pad, step, gap in zip(x.shape[2:], weight.shape[2:], padding, stride, dilation)]
    return _convolved(x, weight, len(weight), sizes)


@_host_code("cudnn_convolution_relu", "cudnn_convolution_add_relu")
def _fused_convolution(op: Any, x: Tensor, weight: Tensor, *rest: Any) -> Tensor:
    stride, padding, dilation, _ = rest[-4:]
    return _convolution(op, x, weight, padding, stride, dilation)


@_host_code("cudnn_convolution_transpose")
def _transposed_convolution(op: Any, x: Tensor, weight: Tensor, padding: list[int], output_padding: list[int],
                            stride: list[int], dilation: list[int], groups: int, *_: Any) -> Tensor:
    sizes = [(size - 1) * step - 2 * pad + gap * (taps - 1) + extra + 1 for size, taps, pad, extra, step, gap
             in zip(x.shape[2:], weight.shape[2:], padding, output_padding, stride, dilation)]
    return _convolved(x, weight, weight.shape[1] * groups, sizes)


@_host_code("convolution_backward")
def _convolution_backward(op: Any, grad: Tensor, x: Tensor, weight: Tensor, *rest: Any) -> Any:
    backends = torch._C._ConvBackend
    if torch._C._select_conv_backend(x, weight, None, *rest[1:-1], rest[0]) not in (backends.Cudnn,
                                                                                    backends.CudnnTranspose):
        return NotImplemented
    layout = _layout(x, weight)
    for tensor in (grad, x, weight):
        tensor.contiguous(memory_format=layout)
    for_input, for_weight, for_bias = rest[-1]
    return (_empty(x, layout) if for_input else None, _empty(weight, layout) if for_weight else None,
            weight.new_empty(grad.shape[1]) if for_bias else None)


@_host_code("cudnn_batch_norm")
def _batch_norm(op: Any, x: Tensor, weight: Tensor, bias: Tensor | None, running_mean: Tensor | None,
                running_var: Tensor | None, training: bool, *_: Any) -> tuple[Tensor, ...]:
    saved = len(weight) if training else 0
    return _empty(x, _layout(x)), weight.new_empty(saved), weight.new_empty(saved), x.new_empty(0, dtype=torch.uint8)


@_host_code("cudnn_batch_norm_backward")
def _batch_norm_backward(op: Any, x: Tensor, grad: Tensor, weight: Tensor, *_: Any) -> tuple[Tensor, ...]:
    grad.contiguous(memory_format=_layout(x))
    return _empty(x, _layout(x)), torch.empty_like(weight), torch.empty_like(weight)


@_host_code("cudnn_grid_sampler")
def _grid_sampler(op: Any, x: Tensor, grid: Tensor) -> Tensor:
    return x.new_empty(*x.shape[:2], *grid.shape[1:3])


@_host_code("cudnn_grid_sampler_backward")
def _grid_sampler_backward(op: Any, x: Tensor, grid: Tensor, grad: Tensor) -> tuple[Tensor, Tensor]:
    return x.new_empty(x.shape), grid.new_empty(grid.shape)


@_host_code("_scaled_dot_product_cudnn_attention")
def _attention(op: Any, query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, keeps_log_sum: bool,
               dropout: float = 0.0, *_: Any, scale: float | None = None) -> tuple[Any, ...]:
    batch, heads, rows, _ = query.shape
    order = sorted(range(4), key=lambda dim: -(query.stride(dim) or 1 << 62))  # the output is laid out as the query is
    output = torch.empty_permuted((batch, heads, rows, value.shape[3]), order, dtype=query.dtype, device="cuda")
    log_sum = query.new_empty((batch, heads, rows, 1), dtype=torch.float32) if keeps_log_sum else None
    seed, offset = (query.new_empty((), dtype=torch.int64) for _ in range(2))
    if dropout:
        seed.random_()  # to advance the generator
    return output, log_sum, None, None, rows, key.shape[2], seed, offset, None


@_host_code("_scaled_dot_product_cudnn_attention_backward")
def _attention_backward(op: Any, grad: Tensor, query: Tensor, key: Tensor, value: Tensor, *_: Any,
                        scale: float | None = None) -> tuple[Tensor, ...]:
    return torch.empty_like(query), torch.empty_like(key), torch.empty_like(value)


def avoid_cudnn(library: torch.library.Library) -> None:
    """Has recurrent layers and the CTC loss take PyTorch's own kernels."""

    def without_cudnn(op: Any) -> Callable[..., Any]:
        def run(*args: Any) -> Any:
            was_enabled = torch._C._get_cudnn_enabled()
            torch._C._set_cudnn_enabled(False)
            try:
                return op._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args)
            finally:
                torch._C._set_cudnn_enabled(was_enabled)

        return run

    for layer in (aten.lstm, aten.gru, aten.rnn_tanh, aten.rnn_relu):
        for op in (layer.input, layer.data):
            for key in ("AutogradCUDA", "CUDA"):
                library.impl(op, without_cudnn(op), key)
    library.impl("_cudnn_rnn_flatten_weight", lambda weights, *_: weights[0].new_empty(0), "CUDA")
    for name in ("_use_cudnn_ctc_loss", "_use_cudnn_ctc_loss.Tensor"):
        library.impl(name, lambda *_: False, "CUDA")
    torch._C._get_cudnn_batch_norm_reserve_space_size = lambda *_: 0
