"""Kernels that take many tensors at once: the foreach operators, the fused optimizers and cat."""
from collections.abc import Sequence
from dataclasses import replace

from .arithmetic import Cost, conversions, function_cost
from .call import Call, Kernel, Tensor, tensors_in, workspace
from .launch import Gpu, Launch, Trips, ceil_div, launch, reads, writes
from .layout import layout
from .registry import for_kernels

_CHUNK, _VECTOR = 65536, 4  # elements of a block, and of an access
_MOST_BLOCKS, _MOST_PIECES, _MOST_CAT_INPUTS = 320, 10, 32  # as in lists.cu


def _lists(call: Call) -> tuple[list[list[Tensor]], list[list[Tensor]]]:
    """Those that are read, and those that are written."""
    given = {name: list(tensors_in(value)) for name, value in call.arguments if isinstance(value, tuple)}
    inputs = [tensors for name, tensors in given.items() if tensors and name != "state_steps"]
    if call.name.startswith("_fused"):
        return inputs[:4], [inputs[0], *inputs[2:4]]
    if call.function in ("norm", "max", "powsum") or call.name.startswith("_amp"):
        return inputs[:1], inputs[:1] if call.name.startswith("_amp") else []
    outputs = inputs[0] if call.name.endswith("_") else list(tensors_in(call.results))
    return (inputs[1:] if call.function in ("copy", "zero") else inputs)[:4], [outputs]


def _chunks(tensors: Sequence[Tensor], kernel: Kernel) -> list[tuple[int, int, int]]:
    """Of each tensor that this launch reaches: its number, and the first and the count of its elements."""
    skipped = sum(earlier.blocks for earlier in kernel.earlier if earlier.symbol == kernel.symbol)
    chunks, wanted = [], kernel.blocks
    for number, tensor in enumerate(tensors):
        blocks = ceil_div(tensor.count, _CHUNK)
        if (taken := min(blocks - skipped, wanted)) > 0:
            chunks.append((number, skipped * _CHUNK, min(taken * _CHUNK, tensor.count - skipped * _CHUNK)))
            wanted -= taken
        skipped = max(skipped - blocks, 0)
    return chunks


@for_kernels("multi_tensor_apply_kernel")
def _foreach(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    inputs, outputs = _lists(call)
    lists = inputs + outputs
    distinct = [tensors for place, tensors in enumerate(lists) if tensors not in lists[:place]]
    first = lists[0][0]
    width = min(max(_VECTOR * max(tensors[0].item for tensors in lists), 8), 16)
    vector = width // max(tensors[0].item for tensors in lists)
    chunks = sorted(_chunks(lists[0], kernel), key=lambda chunk: -chunk[2])

    def pooled(number: int, count: int) -> list[Tensor]:
        return [workspace(16 + 8 * number + distinct.index(tensors), tensors[0].dtype, count) for tensors in lists]

    pieces: list[tuple[list[Tensor], int]] = []  # with the elements of a block
    if sum(tensor.span for tensors in distinct for tensor in tensors) > 2 * gpu.l2_bytes:
        # None of it will be found in L2, so launches of about one size can share a timing.
        blocks = sum(count for _, _, count in chunks) / _CHUNK
        if blocks >= _MOST_BLOCKS / 2:
            pieces, chunks = [(pooled(1 + len(kernel.earlier) % 8, round(blocks / 16) * 16 * _CHUNK),
                               _CHUNK)], []
    is_uniform = not chunks
    apart = min(_MOST_PIECES, 60 // len(distinct)) - 1
    pieces += [([tensors[number].viewed([tensors[number].count]).narrowed(0, start, count) for tensors in lists],
                _CHUNK) for number, start, count in chunks[:apart]]
    if rest := [count for _, _, count in chunks[apart:]]:
        pieces.append((pooled(0, sum(rest)), ceil_div(sum(rest), sum(ceil_div(count, _CHUNK) for count in rest))))

    described: list[object] = []
    piece_of_block = bytearray()
    for number, (tensors, per_block) in enumerate(pieces):
        # Every list is walked in vectors of one width.
        tensors = [tensor.viewed([ceil_div(tensor.count, vector) * width // tensor.item]) for tensor in tensors]
        vectors, vectors_per_block = tensors[0].span // width, ceil_div(per_block, vector)
        read, written = tensors[:len(inputs)], tensors[len(inputs):]
        described.append([len(piece_of_block), vectors,
                          Trips(vectors_per_block, 4 * kernel.threads, 4 * kernel.threads) if is_uniform else
                          vectors_per_block, 0, list(map(reads, (read + [None] * 4)[:4])),
                          list(map(writes, (written + [None] * 3)[:3]))])
        piece_of_block += bytes([number]) * ceil_div(vectors, vectors_per_block)
    cost = (function_cost(call).in_type(first.dtype) + conversions(*(tensors[0] for tensors in lists))) * vector
    table = piece_of_block[:_MOST_BLOCKS].ljust(_MOST_BLOCKS, b"\0")
    return launch(f"lists.lists_{len(inputs)}_{width}", min(len(piece_of_block), _MOST_BLOCKS), kernel.threads,
                  len(outputs), cost.work, bytes(table), described)


@for_kernels("CatArrayBatchedCopy CatArrayBatchedCopy_contig CatArrayBatchedCopy_alignedK_contig "
             "CatArrayBatchedCopy_vectorized")
def _cat(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    output = call.outputs[0]
    dim, first = call["dim"] % len(output.shape), sum(earlier.grid[1] for earlier in kernel.earlier)
    inputs = [tensor for tensor in tensors_in(call[0]) if tensor.count]
    before = sum(tensor.shape[dim] for tensor in inputs[:first])
    inputs = (inputs[first:first + kernel.grid[1]] or inputs)[:_MOST_CAT_INPUTS]
    largest = max(inputs, key=lambda tensor: tensor.count)
    pair = [output.viewed(largest.shape, output.strides), largest]
    vector = 1
    if kernel.name.endswith("vectorized"):
        vector = 16 // output.item
        fastest = min(range(len(output.shape)), key=lambda place: (largest.shape[place] == 1, output.strides[place]))
        shape = [ceil_div(size, vector) if place == fastest else size for place, size in enumerate(largest.shape)]
        pair = [replace(tensor.viewed(shape, [step if place == fastest else step // vector
                                              for place, step in enumerate(tensor.strides)]), dtype="complex128")
                for tensor in pair]
    described: list[object] = []
    for tensor in inputs:
        described.append([reads(tensor), ceil_div(tensor.count, vector), tensor.span - 1,
                          before * output.strides[dim] * output.item, output.span - 1])
        before += tensor.shape[dim]
    described += [[reads(None), 0, 0, 0, 0]] * (_MOST_CAT_INPUTS - len(inputs))
    # It divides by each dimension, for the output and, unless they are all dense, for the input.
    placing = Cost(len(output.shape) * (13 if "contig" in kernel.name else 27) - 30)
    return launch(f"lists.cat_{pair[0].item}", kernel.grid, kernel.threads, writes(output), len(inputs),
                  placing.work, described, layout(pair))
