"""Convolutions, norms, dropout and recurrent cells, for which only the GPU has these operators."""
from typing import Any

import torch
from torch import Tensor

from .functions import computes

aten = torch.ops.aten
Sizes = list[int]


@computes("cudnn_convolution")
def convolution(x: Tensor, weight: Tensor, padding: Sizes, stride: Sizes, dilation: Sizes, groups: int,
                *_: Any) -> Tensor:
    return torch.convolution(x, weight, None, stride, padding, dilation, False, [0] * len(stride), groups)


@computes("cudnn_convolution_transpose")
def transposed_convolution(x: Tensor, weight: Tensor, padding: Sizes, output_padding: Sizes, stride: Sizes,
                           dilation: Sizes, groups: int, *_: Any) -> Tensor:
    return torch.convolution(x, weight, None, stride, padding, dilation, True, output_padding, groups)


@computes("cudnn_convolution_add_relu")
def convolution_add_relu(x: Tensor, weight: Tensor, addend: Tensor | float, alpha: float | None, bias: Tensor | None,
                         stride: Sizes, padding: Sizes, dilation: Sizes, groups: int) -> Tensor:
    convolved = torch.convolution(x, weight, bias, stride, padding, dilation, False, [0] * len(stride), groups)
    return convolved.add_(addend, alpha=1 if alpha is None else alpha).relu_()


@computes("cudnn_convolution_relu")
def convolution_relu(x: Tensor, weight: Tensor, *rest: Any) -> Tensor:
    return convolution_add_relu(x, weight, 0.0, None, *rest)


@computes("_conv_depthwise2d", "conv_depthwise3d")
def depthwise_convolution(x: Tensor, weight: Tensor, taps: Sizes, bias: Tensor | None, stride: Sizes, padding: Sizes,
                          dilation: Sizes) -> Tensor:
    return torch.convolution(x, weight, bias, stride, padding, dilation, False, [0] * len(taps), x.shape[1])


@computes("cudnn_grid_sampler")
def grid_sampler(x: Tensor, grid: Tensor) -> Tensor:
    return torch.grid_sampler_2d(x, grid, 0, 0, True)


@computes("cudnn_grid_sampler_backward")
def grid_sampler_backward(x: Tensor, grid: Tensor, grad: Tensor) -> Any:
    return aten.grid_sampler_2d_backward(grad, x, grid, 0, 0, True, [True, True])


@computes("native_batch_norm", "cudnn_batch_norm")
def batch_norm(x: Tensor, weight: Tensor | None, bias: Tensor | None, mean: Any, variance: Any, training: bool,
               momentum: float, epsilon: float) -> Any:
    results = torch.native_batch_norm(x, weight, bias, mean, variance, training, momentum, epsilon)
    return results if training else (results[0], mean, (variance + epsilon).rsqrt())


@computes("_native_batch_norm_legit")
def batch_norm_with_or_without_statistics(x: Tensor, weight: Tensor | None, bias: Tensor | None, *rest: Any) -> Any:
    statistics: Any = () if len(rest) == 5 else (None, None)
    return batch_norm(x, weight, bias, *statistics, *rest)


@computes("cudnn_batch_norm_backward")
def batch_norm_backward(x: Tensor, grad: Tensor, weight: Tensor, running_mean: Tensor | None,
                        running_variance: Tensor | None, mean: Tensor, scale: Tensor, epsilon: float, _: Any) -> Any:
    return aten.native_batch_norm_backward(grad, x, weight, running_mean, running_variance, mean, scale, True, epsilon,
                                           [True] * 3)


@computes("_fused_rms_norm")
def rms_norm(x: Tensor, shape: Sizes, weight: Tensor | None, epsilon: float | None) -> tuple[Tensor, Tensor]:
    squares = x.square().mean(list(range(-len(shape), 0)), keepdim=True)
    scale = squares.add_(torch.finfo(x.dtype).eps if epsilon is None else epsilon).rsqrt_()
    return x * scale if weight is None else x * scale * weight, scale


@computes("_fused_rms_norm_backward")
def rms_norm_backward(grad: Tensor, x: Tensor, shape: Sizes, scale: Tensor, weight: Tensor | None,
                      _: Any) -> tuple[Tensor, Tensor]:
    scale = scale.reshape(-1, 1)
    grad, normal = grad.reshape(len(scale), -1), x.reshape(len(scale), -1) * scale
    weighted = grad if weight is None else grad * weight.flatten()
    return (weighted - normal * (weighted * normal).mean(1, keepdim=True)) * scale, (grad * normal).sum(0)


@computes("_softmax")
def softmax(x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    return x.softmax(dim)


@computes("_log_softmax")
def log_softmax(x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    return x.log_softmax(dim)


@computes("log_sigmoid_forward")
def log_sigmoid(x: Tensor) -> Any:
    return aten.log_sigmoid_forward(x)


@computes("log_sigmoid_backward")
def log_sigmoid_backward(grad: Tensor, x: Tensor, empty_buffer: Tensor) -> Tensor:
    return grad * (-x).sigmoid()


@computes("_embedding_bag", "_embedding_bag_forward_only")
def embedding_bag(weight: Tensor, indices: Tensor, offsets: Tensor, scales_grad: bool = False, mode: int = 0,
                  is_sparse: bool = False, factors: Tensor | None = None, has_last_offset: bool = False,
                  padding: int = -1) -> tuple[Tensor, ...]:
    """The CPU leaves out the bags and their sizes where it needs neither."""
    output, _, _, largest = aten._embedding_bag(weight, indices, offsets, scales_grad, mode, is_sparse, factors,
                                                has_last_offset, padding)
    bags = torch.searchsorted(offsets[:len(output)], torch.arange(len(indices)), right=True) - 1
    return output, bags, torch.bincount(bags[indices != padding], minlength=len(offsets)), largest


@computes("_fused_dropout")
def dropout(x: Tensor, chance_to_stay: float, generator: None = None) -> tuple[Tensor, Tensor]:
    mask = torch.rand(x.shape) < chance_to_stay
    return masked_scale(x, mask, 1 / chance_to_stay), mask


@computes("_masked_scale")
def masked_scale(x: Tensor, mask: Tensor, scale: float) -> Tensor:
    return x * mask * scale


def _biased(gates: Tensor, bias: Tensor | None) -> Tensor:
    return gates if bias is None else gates + bias


@computes("_thnn_fused_lstm_cell")
def lstm_cell(from_input: Tensor, from_hidden: Tensor, cell: Tensor, input_bias: Tensor | None = None,
              hidden_bias: Tensor | None = None) -> tuple[Tensor, ...]:
    admit, forget, new, emit = (_biased(from_input, input_bias) + _biased(from_hidden, hidden_bias)).chunk(4, 1)
    admit, forget, new, emit = admit.sigmoid(), forget.sigmoid(), new.tanh(), emit.sigmoid()
    cell = forget * cell + admit * new
    return emit * cell.tanh(), cell, torch.cat([admit, forget, new, emit], 1)


@computes("_thnn_fused_lstm_cell_backward_impl")
def lstm_cell_backward(grad_hidden: Tensor | None, grad_cell: Tensor | None, old_cell: Tensor, cell: Tensor,
                       gates: Tensor, has_bias: bool) -> tuple[Tensor, ...]:
    admit, forget, new, emit = gates.chunk(4, 1)
    grad_hidden = torch.zeros_like(cell) if grad_hidden is None else grad_hidden
    grad_cell = _biased(grad_hidden * emit * (1 - cell.tanh().square()), grad_cell)
    grad = torch.cat([grad_cell * new * admit * (1 - admit), grad_cell * old_cell * forget * (1 - forget),
                      grad_cell * admit * (1 - new.square()), grad_hidden * cell.tanh() * emit * (1 - emit)], 1)
    return grad, grad_cell * forget, grad.sum(0)


@computes("_thnn_fused_gru_cell")
def gru_cell(from_input: Tensor, from_hidden: Tensor, hidden: Tensor, input_bias: Tensor | None = None,
             hidden_bias: Tensor | None = None) -> tuple[Tensor, Tensor]:
    inputs, hiddens = _biased(from_input, input_bias).chunk(3, 1), _biased(from_hidden, hidden_bias).chunk(3, 1)
    reset, keep = (inputs[0] + hiddens[0]).sigmoid(), (inputs[1] + hiddens[1]).sigmoid()
    new = (inputs[2] + reset * hiddens[2]).tanh()
    return new + keep * (hidden - new), torch.cat([reset, keep, new, hidden, hiddens[2]], 1)


@computes("_thnn_fused_gru_cell_backward")
def gru_cell_backward(grad: Tensor, saved: Tensor, has_bias: bool) -> tuple[Tensor, ...]:
    reset, keep, new, hidden, from_hidden = saved.chunk(5, 1)
    grad_new = grad * (1 - keep) * (1 - new.square())
    gates = [grad_new * from_hidden * reset * (1 - reset), grad * (hidden - new) * keep * (1 - keep)]
    for_input, for_hidden = torch.cat([*gates, grad_new], 1), torch.cat([*gates, grad_new * reset], 1)
    return for_input, for_hidden, grad * keep, for_input.sum(0), for_hidden.sum(0)
