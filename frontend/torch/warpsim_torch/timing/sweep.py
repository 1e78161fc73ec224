"""Describes a kernel to sweep.cu: the passes that its threads make along rows, and what they combine after each."""
from collections.abc import Sequence
from dataclasses import dataclass

from .arithmetic import FREE, Cost, conversions
from .call import Tensor, workspace
from .launch import Launch, Trips, ceil_div, launch, reads, updates, writes

_MOST_INPUTS, _MOST_OUTPUTS = 4, 3
_LONG_BYTES = 64 << 20  # a pass over more is timed from two shorter ones, of this much and a little more


@dataclass(frozen=True)
class Step:
    cost: Cost = FREE
    shuffles: int = 0
    exchanges: int = 0  # through shared memory, with a barrier each

    def __add__(self, other: "Step") -> "Step":
        return Step(self.cost + other.cost, self.shuffles + other.shuffles, self.exchanges + other.exchanges)

    def __mul__(self, times: int) -> "Step":
        return Step(self.cost * times, self.shuffles * times, self.exchanges * times)

    @property
    def packed(self) -> list[int]:
        # Each turn of the kernel's loops for these has three instructions that straight code would not.
        work = (self.cost + -3 * (self.shuffles + self.exchanges)).work
        return [work, min(self.shuffles, 0xFFFF) | min(self.exchanges, 0xFFFF) << 16]


def halvings(count: int) -> int:
    return (count - 1).bit_length()


def warp_sum(lanes: int = 32, merge: Cost = FREE) -> Step:
    return Step(merge, shuffles=1) * halvings(min(lanes, 32))


def block_sum(threads: int, merge: Cost = FREE) -> Step:
    """Each warp's sum goes through shared memory to the first warp, and its sum back to all."""
    return warp_sum(threads, merge) + (Step(exchanges=3) + warp_sum(32, merge) if threads > 32 else Step())


@dataclass(frozen=True)
class Pass:
    """Tensors have the shape (planes, rows, columns), or one that broadcasts to it. None stands for no tensor."""
    inputs: Sequence[Tensor | None] = ()
    outputs: Sequence[Tensor | None] = ()
    cost: Cost = FREE  # for each element
    each_trip: Step = Step()
    after: Step = Step()
    is_serial: bool = False  # one load of each input at a time, whatever the kernel's unrolling
    is_last_block: bool = False


def sweep(block: Sequence[int], passes: Sequence[Pass], *, vector: int = 1, unroll: int = 1, rows_along_x: bool = False,
          splits: int = 1, plane_blocks: int = 1, shared_bytes: int = 0) -> Launch:
    """Threads along x of the block take neighbouring columns, `vector` at a time, and those along y take rows; or the
    other way round. `splits` blocks share each row's columns, and `plane_blocks` its planes."""
    x, y = (*block, 1)[:2]
    streams = [([_cube(t) for t in p.inputs if t], [_cube(t) for t in p.outputs if t]) for p in passes]
    every = [tensor for inputs, outputs in streams for tensor in inputs + outputs]
    along = 1 if rows_along_x else 2
    vectors = [vector if dim == along else 1 for dim in range(3)]
    rows = ceil_div(max(tensor.shape[1] for tensor in every), vectors[1])
    width = min(max(max(tensor.item * (vector if tensor.shape[along] > 1 else 1) for tensor in every), 2), 16)
    most_inputs = max(len(inputs) for inputs, _ in streams)
    slots = 1 if most_inputs <= 1 else 2 if most_inputs == 2 else _MOST_INPUTS
    unroll = 1 if slots > 2 or unroll < 2 else 16 if unroll > 8 and width <= 4 else 4

    described: list[object] = []
    for one, (inputs, outputs) in zip(passes, streams):
        shape = [max(tensor.shape[dim] for tensor in inputs + outputs) for dim in range(3)]
        shape[1] = rows * vectors[1]
        columns = ceil_div(shape[2], vectors[2])
        at_once = (y if rows_along_x else x) * (1 if one.is_last_block else splits)
        taken = 1 if one.is_serial or columns <= at_once else unroll
        trips = ceil_div(columns, at_once * taken)
        elements = (vector if shape[along] > 1 else 1) * min(taken, ceil_div(columns, at_once))
        # Code that is written for one job has fewer instructions around each access than this kernel.
        spare = 3 * taken * (slots + len(outputs)) + 3 * taken * (slots - len(inputs)) + 8
        each_trip = one.each_trip + Step((one.cost + conversions(*inputs, *outputs)) * elements + -spare)
        least = ceil_div(trips * _LONG_BYTES, max(sum(tensor.span for tensor in inputs + outputs), 1))
        described += [Trips(trips, ceil_div(least, 4), least) if 3 * least < trips else trips, columns, shape[0],
                      len(inputs) | len(outputs) << 8 | (taken > 1) << 16 | one.is_last_block << 24,
                      each_trip.packed, one.after.packed]
        for pointer, tensors, count in ((reads, inputs, _MOST_INPUTS), (writes, outputs, _MOST_OUTPUTS)):
            for tensor in tensors[:count]:
                tensor = tensor.expanded(shape)
                plane, row, column = (step * tensor.item * each for step, each in zip(tensor.strides, vectors))
                described.append([pointer(tensor), row, column, plane, 0])
            described += [[reads(None), 0, 0, 0, 0]] * (count - len(tensors))

    grid = (ceil_div(rows, x if rows_along_x else y), min(splits, 0xFFFF), min(plane_blocks, 0xFFFF))
    counters = workspace(9, "int32", grid[0]) if any(one.is_last_block for one in passes) else None
    return launch(f"sweep.sweep_{slots}_{1 << halvings(width)}x{unroll}", grid, (x, y), rows, rows_along_x, len(passes),
                  0, updates(counters), described, shared_bytes=max(shared_bytes, 4 * x * y))


def _cube(tensor: Tensor) -> Tensor:
    return tensor.expanded([1] * (3 - len(tensor.shape)) + list(tensor.shape))


def shaped(tensor: Tensor | None, *shape: int) -> Tensor | None:
    """A dense view, of a tensor that an operator may not have been given."""
    return tensor.viewed(shape) if tensor is not None and tensor.count else None


def transposed(tensor: Tensor, rows: int, columns: int) -> Tensor:
    """A view in which neighbouring rows are adjacent in memory."""
    return tensor.viewed([rows, columns], [1, rows])
