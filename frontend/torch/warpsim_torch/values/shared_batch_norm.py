"""The steps of SyncBatchNorm, between which the ranks exchange each channel's sums."""
import torch
from torch import Tensor

from .functions import computes


def _other_dims(x: Tensor) -> list[int]:
    return [0, *range(2, x.dim())]


def _along_channels(values: Tensor, x: Tensor) -> Tensor:
    return values.reshape(-1, *[1] * (x.dim() - 2))


@computes("batch_norm_stats")
def own_statistics(x: Tensor, epsilon: float) -> tuple[Tensor, Tensor]:
    variance, mean = torch.var_mean(x, _other_dims(x), correction=0)
    return mean, (variance + epsilon).rsqrt()


@computes("batch_norm_gather_stats_with_counts")
def joined_statistics(x: Tensor, means: Tensor, scales: Tensor, running_mean: Tensor | None,
                      running_variance: Tensor | None, momentum: float, epsilon: float,
                      counts: Tensor) -> tuple[Tensor, Tensor]:
    """`means` and `scales` have a row for each rank. That of a rank with no samples means nothing."""
    counts = counts.flatten()
    means, scales, counts = means[counts > 0], scales[counts > 0], counts[counts > 0, None]
    total = counts.sum()
    mean = (means * counts).sum(0) / total
    squares = ((scales**-2 - epsilon + (means - mean).square()) * counts).sum(0)
    if running_mean is not None:
        running_mean.lerp_(mean.to(running_mean.dtype), momentum)
    if running_variance is not None:
        running_variance.lerp_((squares / (total - 1)).to(running_variance.dtype), momentum)
    return mean, (squares / total + epsilon).rsqrt()


@computes("batch_norm_elemt")
def normalise(x: Tensor, weight: Tensor | None, bias: Tensor | None, mean: Tensor, scale: Tensor, _: float) -> Tensor:
    y = (x - _along_channels(mean, x)) * _along_channels(scale if weight is None else scale * weight, x)
    return y if bias is None else y + _along_channels(bias, x)


@computes("batch_norm_backward_reduce")
def own_gradient_sums(grad: Tensor, x: Tensor, mean: Tensor, scale: Tensor, *_: object) -> tuple[Tensor, ...]:
    sums, moments = grad.sum(_other_dims(x)), (grad * (x - _along_channels(mean, x))).sum(_other_dims(x))
    return sums, moments, moments * scale, sums


@computes("batch_norm_backward_elemt")
def input_gradient(grad: Tensor, x: Tensor, mean: Tensor, scale: Tensor, weight: Tensor | None, sums: Tensor,
                   moments: Tensor, counts: Tensor) -> Tensor:
    total = counts.sum()
    along_input = (x - _along_channels(mean, x)) * _along_channels(scale.square() * moments / total, x)
    factor = _along_channels(scale if weight is None else scale * weight, x)
    return (grad - _along_channels(sums / total, x) - along_input) * factor
