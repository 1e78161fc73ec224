"""Gathers, scatters and embeddings. Indices are taken to be spread evenly, at random, over what they index."""
from collections.abc import Sequence
from dataclasses import replace
from math import prod

from .arithmetic import FREE, INTEGER_DIVIDE, Cost
from .call import Call, Kernel, Tensor, dense_strides, tensors_in, workspace
from .elementwise import strided
from .launch import Gpu, Launch, Pointer, ceil_div, launch, reads
from .layout import layout
from .registry import for_kernels
from .sweep import Pass, Step, sweep, transposed

GATHER, SCATTER, SCATTER_ADD = range(3)


def indexed(direction: int, plain: Tensor, indices: Sequence[Tensor], table: Tensor, choices: int, stride: int, *,
            threads: int, per_thread: int, cost: Cost) -> Launch:
    """All have one shape. `table` is where index 0 leads, and each of `choices` is `stride` elements further."""
    # Were all of a large table an operand, L2 would be thought to have been swept by it.
    if choices * table.span > 2 * plain.count * table.item and stride * table.item >= table.span:
        choices = min(choices, ceil_div(2 * plain.count * table.item, max(table.span, 32)))
    whole = table.viewed([choices, *table.shape], [stride, *table.strides])
    return launch(f"indexed.indexed_{table.item}", ceil_div(plain.count, threads * per_thread), threads, plain.count,
                  per_thread, direction, cost.work, choices, stride * table.item,
                  Pointer(plain, direction != GATHER, direction == GATHER), reads(indices[0]),
                  reads(indices[-1].viewed(plain.shape, indices[0].strides) if len(indices) > 1 else None),
                  Pointer(whole, direction != SCATTER, direction != GATHER), layout([plain, indices[0], table]))


def _direction(call: Call) -> int:
    if call.function in ("gather", "index", "index_select", "embedding", "take", "unsafe_index"):
        return GATHER
    adds = any(word in call.name for word in ("add", "reduce", "backward")) or call["reduce"] or call["accumulate"]
    return SCATTER_ADD if adds else SCATTER


def _sides(call: Call, shape: Sequence[int]) -> tuple[Tensor, Tensor]:
    """The tensor that is walked through in order, and the one that is indexed."""
    if _direction(call) == GATHER:
        return call.outputs[0], call[0]
    source = next((call[name] for name in ("src", "source", "values") if isinstance(call[name], Tensor)), None)
    if source is None or len(source.shape) != len(shape) or any(own < size for own, size in zip(source.shape, shape)):
        source = (source or workspace(0, call[0].dtype)).viewed([1]).expanded(shape)
    return source.viewed(shape, source.strides), call.outputs[0]


def _without(table: Tensor, dim: int, shape: Sequence[int]) -> Tensor:
    return table.viewed(shape, [0 if place == dim else step for place, step in enumerate(table.strides)])


def _at_least_1d(tensor: Tensor) -> Tensor:
    return tensor if tensor.shape else tensor.viewed([1])


def _along_dim(call: Call) -> tuple[Tensor, Tensor, Tensor, int, int]:
    """The plain side, the index, the table, the choices and their stride, for operators with a `dim` and an `index`."""
    index, own = _at_least_1d(call["indices"] or call["index"]), _at_least_1d(call[0])
    dim = (call["dim"] or 0) % len(own.shape)
    if call.function.startswith(("gather", "scatter")):
        shape = index.shape
    else:
        shape = (*own.shape[:dim], index.count, *own.shape[dim + 1:])
        index = index.viewed(shape, [int(place == dim) for place in range(len(shape))])
    plain, table = map(_at_least_1d, _sides(call, shape))
    plain = plain if plain.shape == shape else plain.viewed(shape)
    return plain, index, _without(table, dim, shape), table.shape[dim], table.strides[dim]


@for_kernels("""_scatter_gather_elementwise_kernel indexSelectSmallIndex indexSelectLargeIndex indexFuncSmallIndex
                indexFuncLargeIndex""")
def _by_dim(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    plain, index, table, choices, stride = _along_dim(call)
    cost = Cost(16) if "scatter" in kernel.name else Cost(60)
    return indexed(_direction(call), plain, [index], table, choices, stride, threads=kernel.threads,
                   per_thread=ceil_div(plain.count, kernel.blocks * kernel.threads), cost=cost)


def _by_tensors(call: Call) -> tuple[Tensor, list[Tensor], Tensor, int, int]:
    """The same for x[:, i, j]. The indexed dimensions count as one, in the place of the first."""
    own, given = call[0], call["indices"]
    dims = [dim for dim, index in enumerate(given) if isinstance(index, Tensor)]
    indices = list(tensors_in(given))
    rank = max(len(index.shape) for index in indices)
    picks = [max(sizes) for sizes in zip(*((1,) * (rank - len(index.shape)) + index.shape for index in indices))]
    before, after = range(dims[0]), [dim for dim in range(dims[0], len(own.shape)) if dim not in dims]
    shape = (*(own.shape[dim] for dim in before), *picks, *(own.shape[dim] for dim in after))
    plain, table = _sides(call, shape)
    largest = max(indices, key=lambda index: index.count)
    spread = [*(0 for _ in before), *largest.expanded(picks).strides, *(0 for _ in after)]
    rest = [*(table.strides[dim] for dim in before), *(0 for _ in picks), *(table.strides[dim] for dim in after)]
    stride = min(table.strides[dim] for dim in dims)
    choices = 1 + sum((table.shape[dim] - 1) * table.strides[dim] for dim in dims) // max(stride, 1)
    return (plain if plain.shape == shape else plain.viewed(shape), [largest.viewed(shape, spread), *indices[1:]],
            table.viewed(shape, rest), choices, stride)


@for_kernels("index_elementwise_kernel")
def _by_index_kernel(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    if call.function == "flip":
        return strided(call.outputs[0], [call[0]], Cost(8), 4)
    if isinstance(call["indices"], tuple):
        plain, indices, table, choices, stride = _by_tensors(call)
    else:
        plain, index, table, choices, stride = _along_dim(call)
        indices = [index]
    return indexed(_direction(call), plain, indices, table, choices, stride, threads=kernel.threads,
                   per_thread=kernel.numbers[1], cost=Cost(40 + 12 * len(indices)))


def by_rows(direction: int, plain: Tensor, index: Tensor, table: Tensor, rows: int, *, vector_bytes: int, threads: int,
            per_thread: int = 1, cost: Cost = FREE) -> Launch:
    """Whole rows of a dense table, each of which has one index."""
    dtype = {1: "int8", 2: "int16", 4: "int32", 8: "int64", 16: "complex128"}[vector_bytes]
    columns = ceil_div(prod(table.shape[1:]) * table.item, vector_bytes)
    shape = (rows, columns)
    return indexed(direction, replace(plain, dtype=dtype, shape=shape, strides=dense_strides(shape)),
                   [index.viewed(shape, [1, 0])], replace(table, dtype=dtype, shape=shape, strides=(0, 1)),
                   table.shape[0], columns, threads=threads, per_thread=per_thread, cost=cost)


@for_kernels("vectorized_gather_kernel")
def _rows(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    table, output, rows = call.inputs[0], call.outputs[0], kernel.grid[0]
    columns, vector_bytes = output.count // rows, kernel.numbers[0]
    # A row has a block to itself however short it is, so short rows are bound by the dispatch of blocks.
    busy_threads = ceil_div(output.count * output.item, vector_bytes * kernel.blocks)
    return by_rows(GATHER, output, call.inputs[1], table.viewed([max(table.count // columns, 1), columns]), rows,
                   vector_bytes=vector_bytes, threads=busy_threads)


@for_kernels("EmbeddingBag_updateOutputKernel_sum_mean EmbeddingBag_updateOutputKernel_max")
def _bags(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    """A thread takes one feature of each of its bag's rows in turn."""
    table, index, output = call["weight"], call["indices"], call.outputs[0]
    shape, each = (output.shape[0], ceil_div(index.count, output.shape[0]), table.shape[1]), table.shape[1]
    return indexed(GATHER, output.viewed(shape, [each, 0, 1]), [index.viewed(shape, [shape[1], 1, 0])],
                   table.viewed(shape, [0, 0, 1]), table.shape[0], each, threads=kernel.threads,
                   per_thread=ceil_div(prod(shape), kernel.blocks * kernel.threads), cost=FREE)


@for_kernels("embedding_backward_feature_kernel")
def _few_embeddings_gradient(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    """A block has 32 features. Its warps take a row each, and see by a vote whether another has the same index."""
    gradient, count = call[0], call["indices"].count
    features = gradient.count // count
    rows, table = (transposed(tensor, features, count) for tensor in (gradient, call.outputs[0]))
    return sweep(kernel.block, [Pass([rows], each_trip=Step(Cost(40), 2, 2)), Pass([table], [table], Cost(20))],
                 rows_along_x=True)


@for_kernels("""compute_grad_weight compute_grad_weight_bags compute_grad_weight_atomic_accumulate sum_and_scatter
                indexing_backward_kernel indexing_backward_kernel_small_stride indexing_backward_kernel_stride_1""")
def _sorted_rows(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    """With the indices sorted, rows are gathered into partial sums, and those are scattered to the result."""
    index = next(tensors_in(call["indices"]))
    source, target = call["values"] or call[0], call.outputs[0]
    columns = max(source.count // index.count, 1) if call["values"] else target.shape[-1]
    gathers = kernel.name.startswith("compute")
    table = source if gathers else target
    return by_rows(GATHER if gathers else SCATTER, source if call["values"] else workspace(6, table.dtype), index,
                   table.viewed([max(table.count // columns, 1), columns]), index.count, vector_bytes=table.item,
                   threads=kernel.threads, per_thread=ceil_div(index.count * columns, kernel.blocks * kernel.threads),
                   cost=INTEGER_DIVIDE * 2)
