"""Pooling, resampling, padding and the other kernels in which an element goes with a window of another tensor."""
from collections.abc import Sequence
from math import prod

from .arithmetic import Cost
from .call import Call, Kernel, Tensor
from .launch import Gpu, Launch, Pointer, ceil_div, launch, reads, writes
from .layout import layout
from .registry import for_kernels


def _corners(dense: Tensor, windowed: Tensor, kept: int) -> Tensor:
    """Where each element's window starts, as a view whose elements are in the order of `dense`'s in memory. The first
    `kept` dimensions are not resized; one that shrinks is split, so that neighbours share a window."""
    shape: list[int] = []
    strides: list[int] = []
    for dim in sorted(range(len(dense.shape)), key=lambda dim: -dense.strides[dim]):
        size, other, step = dense.shape[dim], windowed.shape[dim], windowed.strides[dim]
        sharing = round(size / other) if size % max(round(size / other), 1) == 0 else 1
        if sharing > 1:
            shape, strides = [*shape, size // sharing, sharing], [*strides, step, 0]
        else:
            shape, strides = [*shape, size], [*strides, step if dim < kept else step * max(round(other / size), 1)]
    return windowed.viewed(shape, strides)


def windows(dense: Tensor, windowed: Tensor, window: Sequence[int], kernel: Kernel, *,
            instructions: tuple[int, int], second: Tensor | None = None, weights: Tensor | None = None,
            places: Tensor | None = None, spreads: bool = False) -> Launch:
    """`instructions` are for an element, most of them to find its coordinates by 64-bit division, and for each tap.
    `second` is read as `windowed` is. `weights` has a window for each channel, which is dimension 1."""
    rows, columns = prod(window[:-1]), window[-1]
    corners = _corners(dense, windowed, len(dense.shape) - len(window))
    described = [(windowed, corners, windowed.strides[-min(len(window), 2)], windowed.strides[-1])]
    if second:
        described.append((second, second.viewed(corners.shape, corners.strides), *described[0][2:]))
    elif weights:
        channel = [rows * columns if step == windowed.strides[1] else 0 for step in corners.strides]
        described.append((weights, weights.viewed(corners.shape, channel), columns, 1))
    packed: list[object] = [[Pointer(whole, True, spreads), whole.span - 1, row * whole.item, column * whole.item, 0]
                            for whole, _, row, column in described]
    own = 70 + rows * (16 + columns * (6 + 7 * len(described)))
    work = Cost(instructions[0] + instructions[1] * rows * columns - own).work
    return launch(f"windows.windows_{dense.item}", kernel.blocks, kernel.threads, dense.count, rows, columns, spreads,
                  work, 0, Pointer(dense.viewed([dense.count]), spreads, not spreads),
                  writes(places and places.viewed([dense.count])), (packed + [[reads(None), 0, 0, 0, 0]])[:2],
                  layout([corners, described[-1][1]], in_order=True))


def _spatial(call: Call, name: str, rank: int) -> list[int]:
    given = call[name] or call["kernel_size"]
    return list(given) * (rank // len(given))


def _rank(call: Call) -> int:
    return 3 if "3d" in call.name else 1 if "1d" in call.name else 2


def _ratios(larger: Tensor, smaller: Tensor, rank: int) -> list[int]:
    return [ceil_div(size, other) for size, other in zip(larger.shape[-rank:], smaller.shape[-rank:])]


@for_kernels("""max_pool_forward_nchw max_pool_forward_nhwc max_pool3d_with_indices_single_out_frame
                avg_pool2d_out_cuda_frame avg_pool2d_out_cuda_frame_nhwc avg_pool3d_cuda_update_output
                adaptive_average_pool adaptive_average_pool_nhwc adaptivemaxpool adaptiveaveragepool""")
def _pool(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    x, (y, *places), rank = call[0], call.outputs, _rank(call)
    if "adaptive" in call.name:
        window = _ratios(x, y, rank)
    else:
        window = _spatial(call, "kernel_size", rank)
    return windows(y, x, window, kernel, instructions=(210, 24 if places else 14),
                   places=places[0] if places else None)


@for_kernels("""max_pool_backward_nchw max_pool_backward_nhwc avg_pool2d_backward_out_cuda_frame
                avg_pool2d_backward_out_cuda_frame_nhwc avg_pool3d_single_backward_out_frame_stride1""")
def _pool_gradient(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    """Each element looks through the windows that it was in."""
    rank = _rank(call)
    window = [max(round(size / step), 1) for size, step in zip(*(_spatial(call, name, rank)
                                                                 for name in ("kernel_size", "stride")))]
    return windows(call.outputs[0], call[0], window, kernel, second=call["indices"],
                   instructions=(220, 20 if call["indices"] else 140))


def _taps(call: Call) -> int:
    return 4 if "cubic" in call.name else 2 if "linear" in call.name else 1


@for_kernels("""upsample_nearest1d_out_frame upsample_nearest2d_out_frame upsample_nearest2d_nhwc_out_frame
                upsample_nearest3d_out_frame upsample_linear1d_out_frame upsample_bilinear2d_out_frame
                upsample_bilinear2d_nhwc_out_frame upsample_trilinear3d_out_frame upsample_bicubic2d_out_frame
                reflection_pad1d_out_kernel reflection_pad1d_flat reflection_pad2d_out_kernel
                reflection_pad3d_out_kernel replication_pad_forward_kernel1d replication_pad_forward_kernel2d
                replication_pad_forward_kernel3d""")
def _resample(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    y, rank = call.outputs[0], _rank(call)
    # A thread that takes one place in many planes works out that place once.
    placing = 130 if "nhwc" in kernel.name or y.count <= kernel.blocks * kernel.threads else 20
    return windows(y, call[0], [_taps(call)] * rank, kernel, instructions=(placing, 20))


@for_kernels("""upsample_nearest1d_backward_out_frame upsample_nearest2d_backward_out_frame
                upsample_nearest2d_backward_nhwc_out_frame upsample_nearest3d_backward_out_frame
                adaptive_average_gradinput_nhwc""")
def _nearest_gradient(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    result, rank = call.outputs[0], _rank(call)
    window = _ratios(call[0], result, rank)
    return windows(result, call[0], window, kernel, instructions=(200 if "nhwc" in kernel.name else 70, 18))


@for_kernels("""upsample_linear1d_out_frame_backward upsample_bilinear2d_backward_out_frame
                upsample_bilinear2d_backward_nhwc_out_frame upsample_trilinear3d_backward_out_frame
                upsample_bicubic2d_backward_out_frame reflection_pad1d_backward_out_kernel
                reflection_pad2d_backward_out_kernel replication_pad_backward_kernel
                atomic_adaptive_average_gradinput""")
def _spread_gradient(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    rank = _rank(call)
    window = _ratios(call.outputs[0], call[0], rank) if "adaptive" in call.name else [_taps(call)] * rank
    return windows(call[0], call.outputs[0], window, kernel,
                   instructions=(160, 20), spreads=True)


@for_kernels("roll_cuda_kernel triu_tril_kernel")
def _rearrange(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    y = call.outputs[0]
    return windows(y, call[0].viewed(y.shape, y.strides), [1], kernel,
                   instructions=(80, 0))
