"""Layer, RMS, group and batch normalisation, forward and backward."""
from dataclasses import replace
from math import prod

from .arithmetic import DIVIDE, RSQRT, WELFORD, WELFORD_MERGE, Cost
from .call import Call, Kernel, Tensor, workspace
from .elementwise import fill
from .launch import Gpu, Launch, ceil_div, floor_power_of_two
from .registry import for_kernels, for_operators
from .sweep import Pass, Step, block_sum, halvings, shaped, sweep, transposed, warp_sum


def _input(call: Call) -> Tensor:
    tensor: Tensor = call["input"] or call["self"]
    return tensor


def _gradient(call: Call) -> Tensor | None:
    return call["grad_out"] or call["grad_output"] or None


def _rows_and_columns(call: Call) -> tuple[int, int]:
    rows = call["N"] * call["group"] if call["group"] else _input(call).count // prod(call["normalized_shape"])
    return rows, _input(call).count // rows


def _statistics(rows: int) -> list[Tensor]:
    return [workspace(2, "float32", rows, 1)]


def _merge_moments(threads: int) -> Step:
    """Each of a mean, a variance and a count is shuffled."""
    return block_sum(threads, WELFORD_MERGE + 4)


@for_kernels("vectorized_layer_norm_kernel")
def _layer_norm(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    rows, columns = _rows_and_columns(call)
    x, y, is_rms = shaped(_input(call), rows, columns), shaped(call.outputs[0], rows, columns), "rms" in call.name
    take, merge = (Cost(4), Cost(2)) if is_rms else (WELFORD, WELFORD_MERGE + 4)
    combine = warp_sum(32, merge) + Step(merge + 12, 0, 2) * halvings(kernel.block[1]) + Step(DIVIDE + RSQRT + 60, 0, 1)
    # The bias is as near to hand as the weight, so one load stands for both.
    return sweep([kernel.threads], [Pass([x], cost=take, after=combine),
                                    Pass([x, shaped(call["weight"], columns)], [y], Cost(6 if is_rms else 8))],
                 vector=4)


@for_kernels("RowwiseMomentsCUDAKernel")
def _moments(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    rows, columns = _rows_and_columns(call)
    return sweep([kernel.threads], [Pass([shaped(_input(call), rows, columns)], cost=WELFORD + 13,
                                         after=_merge_moments(kernel.threads) + Step(DIVIDE + RSQRT)),
                                    Pass(outputs=_statistics(rows))])


@for_kernels("LayerNormForwardCUDAKernel")
def _normalise(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    rows, columns = _rows_and_columns(call)
    return sweep([kernel.threads], [Pass([shaped(_input(call), rows, columns), shaped(call["weight"], columns)],
                                         [shaped(call.outputs[0], rows, columns)], Cost(20))])


@for_kernels("layer_norm_grad_input_kernel layer_norm_grad_input_kernel_vectorized")
def _layer_norm_input_gradient(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    rows, columns = _rows_and_columns(call)
    inputs = [shaped(_input(call), rows, columns), shaped(_gradient(call), rows, columns)]
    sums = block_sum(kernel.threads) * (1 if "rms" in call.name else 2)
    return sweep([kernel.threads], [Pass(inputs, cost=Cost(10), after=sums + Step(DIVIDE + 50)),
                                    Pass(inputs, [shaped(call.outputs[0], rows, columns)], Cost(12))],
                 vector=4 if kernel.name.endswith("vectorized") else 1)


@for_kernels("GammaBetaBackwardCUDAKernelTemplate GammaBetaBackwardSimpleCUDAKernel")
def _layer_norm_weight_gradient(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    rows, columns = _rows_and_columns(call)
    inputs = [transposed(tensor, columns, rows) for tensor in (_input(call), _gradient(call)) if tensor]
    return sweep(kernel.block, [Pass(inputs, cost=Cost(17), after=Step(exchanges=1) + warp_sum(kernel.block[1]) * 2,
                                     unroll=4),
                                Pass(outputs=_statistics(columns))],
                 rows_along_x=True, splits=kernel.grid[1])


@for_kernels("ComputeInternalGradientsCUDAKernel")
def _group_norm_sums(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    rows, columns = call["N"] * call["C"], call["HxW"]
    inputs = [shaped(_input(call), rows, columns), shaped(_gradient(call), rows, columns)]
    return sweep([kernel.threads], [Pass(inputs, cost=Cost(14), after=block_sum(kernel.threads) * 2),
                                    Pass(outputs=_statistics(rows))])


def _by_channel(tensor: Tensor | None, is_channels_last: bool) -> Tensor | None:
    """A row for each channel: of all its values if they are last in memory, else in a plane for each sample."""
    if tensor is None:
        return None
    samples, channels, size = *tensor.shape[:2], prod(tensor.shape[2:])
    if is_channels_last:
        return transposed(tensor, channels, samples * size)
    return tensor.viewed([samples, channels, size])


def _batch_tensors(call: Call, is_channels_last: bool) -> tuple[list[Tensor | None], Tensor | None, list[Tensor]]:
    """The inputs, the output if there is one of their size, and a value for each channel."""
    x = _input(call)
    output = next((tensor for tensor in call.outputs if tensor.shape == x.shape), None)
    per_channel = [tensor.viewed([x.shape[1], 1]) for tensor in call.inputs if tensor.shape == x.shape[1:2]]
    return ([_by_channel(tensor, is_channels_last) for tensor in (x, _gradient(call)) if tensor],
            _by_channel(output, is_channels_last), per_channel[:1] or _statistics(x.shape[1]))


@for_kernels("batch_norm_transform_input_channels_last_kernel batch_norm_backward_elemt_channels_last_kernel")
def _batch_norm_channels_last(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    inputs, output, per_channel = _batch_tensors(call, True)
    return sweep(kernel.block, [Pass(per_channel, cost=Cost(30)), Pass(inputs, [output], Cost(13 + 6 * len(inputs)))],
                 rows_along_x=True, splits=kernel.grid[1])


@for_kernels("batch_norm_collect_statistics_channels_last_kernel batch_norm_backward_reduce_channels_last_kernel")
def _batch_sums_channels_last(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    inputs, _, per_channel = _batch_tensors(call, True)
    channels, splits = per_channel[0].shape[0], kernel.grid[1]
    take, merge = (Cost(19), Cost(12)) if _gradient(call) else (WELFORD + 16, WELFORD_MERGE + 12)
    combine = Step(merge, 0, 1) * halvings(kernel.block[1])
    passes = [Pass(inputs, cost=take, after=combine + Step(merge * 3), unroll=4), Pass(outputs=_statistics(channels))]
    if splits > 1:
        passes += [Pass([transposed(workspace(2, "float32"), channels, splits)], cost=merge, after=combine,
                        is_last_block=True), passes[-1]]
    return sweep(kernel.block, passes, rows_along_x=True, splits=splits)


@for_kernels("batch_norm_transform_input_kernel batch_norm_backward_elemt_kernel")
def _batch_norm_planes(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    inputs, output, per_channel = _batch_tensors(call, False)
    return sweep(kernel.block[:1], [Pass(per_channel, cost=Cost(70)),
                                    Pass(inputs, [output], Cost(10 + 5 * len(inputs)))])


def _whole_channels(call: Call) -> tuple[list[Tensor | None], Tensor | None]:
    """For a block that takes all of a channel. Which sample a value is of makes no difference to the traffic."""
    x = _input(call)
    shape = (x.shape[1], x.count // x.shape[1])
    return [shaped(tensor, *shape) for tensor in (x, _gradient(call)) if tensor], shaped(call.outputs[0], *shape)


@for_kernels("batch_norm_collect_statistics_kernel batch_norm_backward_kernel batch_norm_backward_reduce_kernel")
def _batch_sums_planes(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    inputs, output = _whole_channels(call)
    last = Pass(outputs=_statistics(_input(call).shape[1]))
    if not _gradient(call):
        moments = Pass(inputs, cost=WELFORD + 12, after=_merge_moments(kernel.threads), unroll=2)
        return sweep([kernel.threads], [moments, last])
    if kernel.name == "batch_norm_backward_kernel":
        last = Pass(inputs, [output], Cost(34))
    return sweep([kernel.threads], [Pass(inputs, cost=Cost(32), after=block_sum(kernel.threads, Cost(3))), last])


@for_operators("cudnn_batch_norm cudnn_batch_norm_backward")
def _cudnn_batch_norm(call: Call, gpu: Gpu) -> list[Launch]:
    x = _input(call)
    if x.is_channels_last:
        return _cudnn_channels_last(call, gpu)
    if call["training"] is False:  # a block for each channel of each sample
        inputs, output, per_channel = _batch_tensors(call, False)
        threads = min(max(floor_power_of_two(prod(x.shape[2:]) // 3), 64), 512)
        return [sweep([threads], [Pass(per_channel, cost=RSQRT + 50), Pass(inputs, [output], Cost(10))])]
    inputs, output = _whole_channels(call)
    sums = Pass(inputs, cost=Cost(30), after=block_sum(512, Cost(3)) * 2 + Step(DIVIDE + RSQRT + 100), unroll=4)
    if x.count // x.shape[1] * x.item * len(inputs) <= gpu.shared_bytes_per_block // 4:  # the channel is kept there
        return [sweep([512], [sums, Pass([], [output], Cost(16), unroll=4)])]
    unroll = 1 if _gradient(call) else 4
    return [sweep([512], [replace(sums, unroll=unroll), Pass(inputs, [output], Cost(30), unroll=unroll)])]


def _cudnn_channels_last(call: Call, gpu: Gpu) -> list[Launch]:
    """Blocks that fill the GPU once have 64 channels each. In training, they meet to add up their sums."""
    inputs, output, per_channel = _batch_tensors(call, True)
    channels, values = _input(call).shape[1], _input(call).count // _input(call).shape[1]
    splits = min(ceil_div(2 * gpu.sm_count, ceil_div(channels, 64)), ceil_div(values, 64))
    if call["training"] is False:
        return [sweep((16, 32), [Pass(per_channel, cost=RSQRT + 10), Pass(inputs, [output], Cost(6))], vector=4,
                      rows_along_x=True, splits=ceil_div(splits, 2))]
    meeting = Step(Cost(12), 0, 1) * halvings(32) * 2 + Step(Cost(400 + 2 * splits))
    return [fill(4), sweep((16, 32), [Pass(inputs, cost=Cost(12), after=meeting, unroll=4),
                                      Pass(inputs, [output], Cost(10), unroll=4)],
                           vector=4, rows_along_x=True, splits=splits)]
