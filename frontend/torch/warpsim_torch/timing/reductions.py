"""Sums and their like, softmax, and the losses that reduce."""
from math import prod

from .arithmetic import DIVIDE, EXP, FREE, LOG, POW, WELFORD, WELFORD_MERGE, Cost
from .call import Call, Kernel, Tensor, workspace
from .launch import Gpu, Launch, ceil_div
from .layout import coalesced
from .registry import for_kernels
from .sweep import Pass, Step, block_sum, halvings, shaped, sweep, transposed, warp_sum


def _costs(call: Call) -> tuple[Cost, Cost]:
    """Of taking in an element, and of merging two partial results."""
    if call.function.startswith(("var", "std")) or "batch_norm" in call.name:
        return WELFORD, WELFORD_MERGE
    if call.function.startswith("arg") or len(call.outputs) > 1:
        return Cost(12), Cost(16)
    if "norm" in call.name and call["ord"] not in (None, 0, 1, 2, float("inf")):
        return POW, FREE
    return Cost(3 if "max" in call.name or "min" in call.name else 1), FREE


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
    across = rows > 1 and matrix.strides[0] < matrix.strides[1]  # neighbouring threads have different results
    if across:
        vector, unroll = kernel.numbers[1], 4
        y_shares_a_row = kernel.grid[0] == ceil_div(rows, x * vector)
        block, combine = ((x, y), Step(merge * vector + 8, 0, 1) * halvings(y)) if y_shares_a_row else ((x * y, 1), Step())
    else:
        vector, unroll = (8 if matrix.item == 2 else 4, 1) if columns >= 128 and matrix.strides[1] == 1 else (1, 4)
        y_shares_a_row = kernel.grid[0] == rows
        block = (x * y, 1) if y_shares_a_row else (x, y)
        combine = Step(merge + 8, 0, 1) * halvings(ceil_div(block[0], 32)) + warp_sum(x, merge)
    results = [tensor.viewed([rows, 1]) for tensor in call.outputs if tensor.count == rows] or \
              [workspace(0, "float32", rows, 1)]
    # The kernel serves every shape, and works out a thread's place and its results' from a description.
    placing = Step(Cost(60))
    passes = [Pass([matrix], cost=take.in_type(matrix.dtype), after=combine + placing)]
    if splits > 1:
        partial = workspace(1, "float32", rows, splits)
        partial = transposed(partial, rows, splits) if across else partial
        passes += [Pass(outputs=[partial.viewed([rows, 1])]),
                   Pass([partial], cost=merge, after=combine, is_serial=True, is_last_block=True)]
    return sweep(block, [*passes, Pass(outputs=results, after=placing)], vector=vector, unroll=unroll,
                 rows_along_x=across, splits=splits)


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
    first, last = (Cost(1), EXP + 1 if is_log else Cost(1)) if is_backward else (EXP + 4, Cost(1) if is_log else DIVIDE)
    sums = warp_sum(lanes, Cost(3 * together)) * (1 if is_backward else 2)
    return sweep(kernel.block, [Pass([t.viewed(shape) for t in inputs], cost=first.in_type(output.dtype), after=sums),
                                Pass(outputs=[output.viewed(shape)], cost=last.in_type(output.dtype))],
                 unroll=ceil_div(shape[1], lanes))


@for_kernels("""cunn_SoftMaxForward cunn_SoftMaxForwardFast cunn_SoftMaxForwardGmem cunn_SoftMaxForwardSmem
                cunn_SoftMaxForwardReg cunn_SoftMaxBackward cunn_SoftMaxBackwardSmem
                cunn_SpatialSoftMaxForward cunn_SpatialSoftMaxBackward""")
def _block_softmax(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    inputs, output, is_backward = _softmax_tensors(call)
    is_spatial, is_log = "Spatial" in kernel.name, "log" in call.name
    x, y, _ = kernel.block
    total = Step(Cost(6), 0, 1) * halvings(x) if is_spatial else block_sum(x, Cost(2))
    last = (EXP if is_log else FREE) + 2 if is_backward else Cost(2) if is_log else EXP + DIVIDE + 1
    if is_backward:
        passes = [Pass(inputs[:1], cost=Cost(1), after=total), Pass(inputs, [output], last)]
    elif kernel.name.endswith(("Smem", "Reg")):  # the row is read once, and kept
        passes = [Pass(inputs, cost=EXP + 5, after=total * 2 + Step(LOG)), Pass([], [output], last + 1)]
    else:
        passes = [Pass(inputs, cost=Cost(2), after=total), Pass(inputs, cost=EXP + 2, after=total + Step(LOG)),
                  Pass(inputs, [output], last)]
    if is_spatial:
        return sweep((y, x), passes, unroll=4, rows_along_x=True, plane_blocks=kernel.grid[0])
    if kernel.name.endswith("Reg"):
        return sweep([x], passes, unroll=ceil_div(output.shape[1], x))
    return sweep([x], passes, vector=16 // inputs[0].item, shared_bytes=kernel.shared_bytes)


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
