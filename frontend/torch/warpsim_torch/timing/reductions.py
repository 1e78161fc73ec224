"""Sums and their like, softmax, and the losses that reduce."""
from math import prod

from .arithmetic import DIVIDE, EXP, FREE, LOG, POW, WELFORD, WELFORD_MERGE, Cost
from .call import Call, Kernel, Tensor, workspace
from .launch import Gpu, Launch, ceil_div
from .layout import coalesced
from .registry import for_kernels
from .sweep import Pass, Step, block_sum, halvings, shaped, sweep, transposed, unrolling, warp_sum


def _costs(call: Call) -> tuple[Cost, Cost]:
    """Of taking in an element, and of merging two partial results."""
    if call.function.startswith(("var", "std")) or "batch_norm" in call.name:
        return WELFORD + 3, WELFORD_MERGE
    if call.function.startswith("arg") or len(call.outputs) > 1:
        return Cost(20), Cost(20)
    if "norm" in call.name and call["ord"] not in (None, 0, 1, 2, float("inf")):
        return POW, FREE
    return Cost(5 if "max" in call.name or "min" in call.name else 3), FREE


def _as_matrix(call: Call) -> Tensor:
    """A row for each result. Where dimensions cannot be joined, a dense matrix with the same fastest one stands in."""
    source, dims = call.inputs[0], call["dim"]
    rank = len(source.shape)
    if "batch_norm" in call.name:
        dims = (0, *range(2, rank))
    dims = {dim % max(rank, 1) for dim in ((dims,) if isinstance(dims, int) else dims or range(rank))}
    kept, reduced = (coalesced([source.permuted(*(dim for dim in range(rank) if (dim in dims) == wanted))])
                     for wanted in (False, True))
    rows, columns = (prod(size for size, _ in group) for group in (kept, reduced))
    row_step, column_step = (group[0][1][0] // source.item if group else 1 << 62 for group in (kept, reduced))
    if len(kept) == len(reduced) == 1:
        return source.viewed([rows, columns], [row_step, column_step])
    return source.viewed([rows, columns]) if column_step <= row_step else transposed(source, rows, columns)


@for_kernels("reduce_kernel")
def _reduce(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    matrix, (take, merge) = _as_matrix(call), _costs(call)
    (rows, columns), (x, y, _), splits = matrix.shape, kernel.block, kernel.grid[1]
    in_flight = 2 if take.special else 4  # Welford's state leaves few registers
    across = rows > 1 and matrix.strides[0] < matrix.strides[1]  # neighbouring threads have different results
    if across:
        vector, unroll = kernel.numbers[1], in_flight
        y_shares_a_row = kernel.grid[0] == ceil_div(rows, x * vector)
        block = (x, y) if y_shares_a_row else (x * y, 1)
        combine = Step(merge * vector + 12, 0, 1) * halvings(block[1])
    else:
        is_vectorised = columns >= 128 and matrix.strides[1] == 1
        widest = 8 if matrix.item == 2 and merge == FREE else in_flight
        vector, unroll = (widest, 1) if is_vectorised else (1, in_flight)
        block = (x * y, 1) if kernel.grid[0] == rows else (x, y)
        combine = Step(merge + 8, 0, 1) * halvings(ceil_div(block[0], 32)) + warp_sum(x, merge)
    result = Pass(outputs=[next((tensor for tensor in call.outputs if tensor.count == rows),
                                workspace(0, "float32")).viewed([rows, 1])])
    # The kernel serves every shape, and works out a thread's place and its result's from a description.
    passes = [Pass([matrix], cost=take.in_type(matrix.dtype), after=combine + Step(Cost(120)), unroll=unroll), result]
    if splits > 1:
        partial = workspace(1, "float32", rows, splits)
        partial = transposed(partial, rows, splits) if across else partial
        passes[1:1] = [Pass(outputs=[partial.viewed([rows, 1])]),
                       Pass([partial], cost=merge + 4, after=combine, is_last_block=True)]
    return sweep(block, passes, vector=vector, rows_along_x=across, splits=splits)


def _softmax_tensors(call: Call) -> tuple[list[Tensor], Tensor, bool]:
    """The inputs and the output as (outer, inner, softened) cubes, and whether it is the gradient."""
    output, dim = call.outputs[0], call["dim"]
    shape = output.shape or (1,)
    dim = (-1 if dim is None else dim) % len(shape)
    outer, size, inner = prod(shape[:dim]), shape[dim], prod(shape[dim + 1:])
    is_backward = "backward" in call.name
    view = ([outer, inner, size], [size * inner, 1, inner]) if inner > 1 else ([outer, size], [size, 1])
    return [tensor.viewed(*view) for tensor in call.inputs[:1 + is_backward]], output.viewed(*view), is_backward


@for_kernels("softmax_warp_forward softmax_warp_backward")
def _warp_softmax(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    """A warp holds a row in its registers, or two short ones."""
    inputs, output, is_backward = _softmax_tensors(call)
    together = 2 if output.shape[1] <= 128 and output.shape[0] > 1 else 1
    shape = [ceil_div(output.shape[0], together), output.shape[1] * together]
    is_log, lanes = "log" in call.name, kernel.block[0]
    if is_backward:
        first, last = Cost(8), (EXP if is_log else FREE) + 6
    else:
        first, last = EXP + 14, (FREE if is_log else DIVIDE) + 5
    sums, unroll = warp_sum(lanes, Cost(3 * together)) * (1 if is_backward else 2), unrolling(shape[1], lanes)
    return sweep(kernel.block, [
        Pass([tensor.viewed(shape) for tensor in inputs], cost=first.in_type(output.dtype), after=sums, unroll=unroll),
        Pass(outputs=[output.viewed(shape)], cost=last.in_type(output.dtype), unroll=unroll)])


@for_kernels("""cunn_SoftMaxForward cunn_SoftMaxForwardFast cunn_SoftMaxForwardGmem cunn_SoftMaxForwardSmem
                cunn_SoftMaxForwardReg cunn_SoftMaxBackward cunn_SoftMaxBackwardSmem
                cunn_SpatialSoftMaxForward cunn_SpatialSoftMaxBackward""")
def _block_softmax(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    inputs, output, is_backward = _softmax_tensors(call)
    is_spatial, is_log = "Spatial" in kernel.name, "log" in call.name
    x, y, _ = kernel.block
    total = Step(Cost(6), 0, 1) * halvings(x) if is_spatial else block_sum(x, Cost(2)) + Step(Cost(30))
    last = (EXP if is_log else FREE) + 6 if is_backward else Cost(5) if is_log else EXP + DIVIDE + 3
    if is_backward:
        passes = [Pass(inputs[:1], cost=Cost(4), after=total), Pass(inputs, [output], last)]
    elif kernel.name.endswith(("Smem", "Reg")):  # the row is read once, and kept
        unroll = unrolling(output.shape[1], x) if kernel.name.endswith("Reg") else 1
        passes = [Pass(inputs, cost=EXP + 8, after=total * 2 + Step(LOG), unroll=unroll),
                  Pass([], [output], last, unroll=unroll)]
    else:
        passes = [Pass(inputs, cost=Cost(5), after=total), Pass(inputs, cost=EXP + 5, after=total + Step(LOG)),
                  Pass(inputs, [output], last)]
    if is_spatial:
        return sweep((y, x), passes, rows_along_x=True)
    return sweep([x], passes, vector=1 if kernel.name.endswith("Reg") else 16 // inputs[0].item,
                 shared_bytes=kernel.shared_bytes)


@for_kernels("""nll_loss_forward_reduce_cuda_kernel_2d nll_loss_forward_reduce_cuda_kernel_1d
                nll_loss_backward_reduce_cuda_kernel_2d nll_loss_backward_reduce_cuda_kernel_1d
                nll_loss_forward_no_reduce_cuda_kernel nll_loss_backward_no_reduce_cuda_kernel
                nll_loss2d_forward_kernel nll_loss2d_backward_kernel
                nll_loss2d_forward_no_reduce_kernel nll_loss2d_backward_no_reduce_kernel""")
def _nll_loss(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    """A thread loads a target, and only then can it reach that class's score."""
    target, is_backward = call["target"], "backward" in call.name
    scores = call.outputs[0] if is_backward else call["self"]
    rows, columns = kernel.blocks, ceil_div(target.count, kernel.blocks)
    apart = scores.count // target.count
    picked = scores.viewed([rows, columns], [columns * apart, apart])
    targets = Pass([shaped(target, rows, columns)], cost=Cost(20))
    if is_backward:
        return sweep([kernel.threads], [targets, Pass(outputs=[picked])])
    return sweep([kernel.threads], [targets, Pass([picked], cost=Cost(8), after=block_sum(kernel.threads)),
                                    Pass(outputs=[workspace(0, scores.dtype, rows, 1)])])
