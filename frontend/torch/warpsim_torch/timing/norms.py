"""Layer, RMS, group and batch normalisation, forward and backward."""
from math import prod

from .arithmetic import DIVIDE, RSQRT, WELFORD, WELFORD_MERGE, Cost
from .call import Call, Kernel, Tensor, workspace
from .launch import Gpu, Launch, ceil_div, ceil_power_of_two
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
    take, merge = (Cost(2), Cost(2)) if is_rms else (WELFORD + 2, WELFORD_MERGE + 6)
    combine = warp_sum(32, merge) + Step(merge + 8, 0, 2) * halvings(kernel.block[1]) + Step(DIVIDE + RSQRT, 0, 1)
    # The bias is as near to hand as the weight, so one load stands for both.
    return sweep([kernel.threads], [Pass([x], cost=take, after=combine),
                                    Pass([x, shaped(call["weight"], columns)], [y], Cost(6))], vector=4)


@for_kernels("RowwiseMomentsCUDAKernel")
def _moments(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    rows, columns = _rows_and_columns(call)
    return sweep([kernel.threads], [Pass([shaped(_input(call), rows, columns)], cost=WELFORD + 10,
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
    return sweep([kernel.threads], [Pass(inputs, cost=Cost(7), after=sums + Step(DIVIDE)),
                                    Pass(inputs, [shaped(call.outputs[0], rows, columns)], Cost(9))],
                 vector=4 if kernel.name.endswith("vectorized") else 1)


@for_kernels("GammaBetaBackwardCUDAKernelTemplate GammaBetaBackwardSimpleCUDAKernel")
def _layer_norm_weight_gradient(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    rows, columns = _rows_and_columns(call)
    inputs = [transposed(tensor, columns, rows) for tensor in (_input(call), _gradient(call)) if tensor]
    return sweep(kernel.block, [Pass(inputs, cost=Cost(10), after=Step(exchanges=1) + warp_sum(kernel.block[1]) * 2),
                                Pass(outputs=_statistics(columns))],
                 unroll=4, rows_along_x=True, splits=kernel.grid[1])


@for_kernels("ComputeInternalGradientsCUDAKernel")
def _group_norm_sums(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    rows, columns = call["N"] * call["C"], call["HxW"]
    inputs = [shaped(_input(call), rows, columns), shaped(_gradient(call), rows, columns)]
    return sweep([kernel.threads], [Pass(inputs, cost=Cost(8), after=block_sum(kernel.threads) * 2),
                                    Pass(outputs=_statistics(rows))])


def _by_channel(tensor: Tensor | None, is_channels_last: bool) -> Tensor | None:
    """A row for each channel: of all its values if they are last in memory, else in a plane for each sample."""
    if tensor is None:
        return None
    samples, channels, size = *tensor.shape[:2], prod(tensor.shape[2:])
    return transposed(tensor, channels, samples * size) if is_channels_last else tensor.viewed([samples, channels, size])


def _batch_tensors(call: Call, is_channels_last: bool) -> tuple[list[Tensor | None], Tensor | None, list[Tensor]]:
    """The inputs, the output if there is one of their size, and a value for each channel."""
    x = _input(call)
    output = next((tensor for tensor in call.outputs if tensor.shape == x.shape), None)
    per_channel = [tensor.viewed([x.shape[1], 1]) for tensor in call.inputs if tensor.shape == x.shape[1:2]]
    return ([_by_channel(tensor, is_channels_last) for tensor in (x, _gradient(call))],
            _by_channel(output, is_channels_last), per_channel[:1] or _statistics(x.shape[1]))


@for_kernels("batch_norm_transform_input_channels_last_kernel batch_norm_backward_elemt_channels_last_kernel")
def _batch_norm_channels_last(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    inputs, output, per_channel = _batch_tensors(call, True)
    return sweep(kernel.block, [Pass(per_channel, cost=Cost(30)), Pass(inputs, [output], Cost(14))],
                 rows_along_x=True, splits=kernel.grid[1])


@for_kernels("batch_norm_collect_statistics_channels_last_kernel batch_norm_backward_reduce_channels_last_kernel")
def _batch_sums_channels_last(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    inputs, _, per_channel = _batch_tensors(call, True)
    channels, splits = per_channel[0].shape[0], kernel.grid[1]
    take, merge = (Cost(10), Cost(8)) if _gradient(call) else (WELFORD + 10, WELFORD_MERGE + 8)
    combine = Step(merge, 0, 1) * halvings(kernel.block[1])
    passes = [Pass(inputs, cost=take, after=combine + Step(merge * 3)), Pass(outputs=_statistics(channels))]
    if splits > 1:
        passes += [Pass([transposed(workspace(2, "float32"), channels, splits)], cost=merge, after=combine,
                        is_serial=True, is_last_block=True), passes[-1]]
    return sweep(kernel.block, passes, unroll=4, rows_along_x=True, splits=splits)


@for_kernels("batch_norm_transform_input_kernel batch_norm_backward_elemt_kernel")
def _batch_norm_planes(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    inputs, output, per_channel = _batch_tensors(call, False)
    planes = kernel.grid[1] * kernel.block[1]
    return _across_planes(kernel.block[0], [Pass(per_channel, cost=Cost(40)), Pass(inputs, [output], Cost(8))], planes)


def _across_planes(threads: int, passes: list[Pass], planes: int, vector: int = 1, unroll: int = 1) -> Launch:
    """The blocks of every plane make each pass, whether or not its tensors have planes."""
    def spread(one: Pass) -> Pass:
        if any(tensor and len(tensor.shape) == 3 for tensor in one.inputs):
            return one
        return Pass([tensor and tensor.expanded([planes, *tensor.shape]) for tensor in one.inputs], one.outputs, one.cost)

    return sweep([threads], [spread(one) for one in passes], vector=vector, unroll=unroll, plane_blocks=planes)


def _whole_channels(threads: int, call: Call, sums: Cost, merge: Step, writes: bool, unroll: int = 1) -> Launch:
    """A block takes all of a channel. Which samples its values belong to makes no difference to their traffic."""
    x = _input(call)
    shape = (x.shape[1], x.count // x.shape[1])
    inputs = [shaped(x, *shape), shaped(_gradient(call), *shape)]
    last = Pass(inputs, [shaped(call.outputs[0], *shape)], Cost(8)) if writes else Pass(outputs=_statistics(shape[0]))
    return sweep([threads], [Pass(inputs, cost=sums, after=merge), last], unroll=unroll)


@for_kernels("batch_norm_collect_statistics_kernel batch_norm_backward_kernel batch_norm_backward_reduce_kernel")
def _batch_sums_planes(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    if _gradient(call):
        return _whole_channels(kernel.threads, call, Cost(10), block_sum(kernel.threads, Cost(3)),
                               writes=kernel.name == "batch_norm_backward_kernel")
    return _whole_channels(kernel.threads, call, WELFORD + 8, _merge_moments(kernel.threads), writes=False)


@for_operators("cudnn_batch_norm cudnn_batch_norm_backward")
def _cudnn_batch_norm(call: Call, gpu: Gpu) -> list[Launch]:
    x = _input(call)
    if call["training"] is False:
        inputs, output, per_channel = _batch_tensors(call, False)
        threads = min(max(ceil_power_of_two(ceil_div(prod(x.shape[2:]), 4)), 64), 512)
        return [_across_planes(threads, [Pass(per_channel, cost=RSQRT + 40), Pass(inputs, [output], Cost(8))], x.shape[0])]
    return [_whole_channels(512, call, Cost(8), block_sum(512, Cost(3)), writes=True, unroll=4)]
