"""Describes a kernel to sweep.cu: the passes that its threads make along rows, and what they combine after each."""
from collections.abc import Sequence
from dataclasses import dataclass

from .arithmetic import FREE, Cost
from .call import Tensor, workspace
from .launch import Launch, Trips, ceil_div, ceil_power_of_two, launch, reads, updates, writes

_SAMPLE_BYTES = 5 << 20  # a long pass is timed from two shorter ones, which differ by this much


@dataclass(frozen=True)
class Step:
    cost: Cost = FREE
    shuffles: int = 0
    exchanges: int = 0  # through shared memory, with a barrier each

    def __add__(self, other: "Step") -> "Step":
        return Step(self.cost + other.cost, self.shuffles + other.shuffles, self.exchanges + other.exchanges)

    def __mul__(self, times: int) -> "Step":
        return Step(self.cost * times, self.shuffles * times, self.exchanges * times)

    def packed(self, spent: int) -> list[int]:
        """Step, in sweep.cu, given the instructions that the kernel has spent around it."""
        work = (self.cost - spent - 3 * (self.shuffles + self.exchanges)).work
        return [work, min(self.shuffles, 0xFFFF) | min(self.exchanges, 0xFFFF) << 16]


def halvings(count: int) -> int:
    return (count - 1).bit_length()


def warp_sum(lanes: int = 32, merge: Cost = FREE) -> Step:
    return Step(merge + 2, shuffles=1) * halvings(min(lanes, 32))


def block_sum(threads: int, merge: Cost = FREE) -> Step:
    """Each warp's sum goes through shared memory to the first warp, which the others wait for."""
    return warp_sum(threads, merge) + (Step(Cost(24), shuffles=5, exchanges=3) if threads > 32 else Step())


@dataclass(frozen=True)
class Pass:
    """Tensors have the shape (planes, rows, columns), or one that broadcasts to it. None is one that was not given."""
    inputs: Sequence[Tensor | None] = ()
    outputs: Sequence[Tensor | None] = ()
    cost: Cost = FREE  # for each element, its accesses included
    each_trip: Step = Step()
    after: Step = Step()  # before the next pass
    unroll: int = 1  # columns that a thread has in flight together
    is_last_block: bool = False

    @property
    def form(self) -> str:
        return f"{'1' * self.is_last_block}{len(self.inputs)}{len(self.outputs)}{halvings(self.unroll)}"


def sweep(block: Sequence[int], passes: Sequence[Pass], *, vector: int = 1, rows_along_x: bool = False, splits: int = 1,
          shared_bytes: int = 0) -> Launch:
    """Threads along x of the block take neighbouring columns, `vector` at a time, and those along y take rows; or the
    other way round. `splits` blocks share each row's columns. sweep.cu must list the passes' forms."""
    x, y = (*block, 1)[:2]
    streams = [[_cube(tensor or workspace(0, "int32")) for tensor in (*one.inputs, *one.outputs)] for one in passes]
    every = [tensor for tensors in streams for tensor in tensors]
    along = 1 if rows_along_x else 2
    vectors = [vector if dim == along else 1 for dim in range(3)]
    planes, rows = (max(ceil_div(tensor.shape[dim], vectors[dim]) for tensor in every) for dim in range(2))
    widest = max(tensor.item * (vector if tensor.shape[along] > 1 else 1) for tensor in every)
    width = 4 if widest <= 4 or any(one.unroll > 4 for one in passes) else 16

    # If rows are read twice, a sample must be too large for the caches, as the whole is.
    is_reread = sum(any(tensor.shape[2] > 1 and tensor.buffer >= 0 for tensor in tensors) for tensors in streams) > 1
    sample_bytes = _SAMPLE_BYTES * (16 if is_reread else 1)
    described: list[object] = []
    for one, tensors in zip(passes, streams):
        shape = [planes, rows * vectors[1], max(tensor.shape[2] for tensor in tensors)]
        columns = ceil_div(shape[2], vectors[2])
        at_once = (y if rows_along_x else x) * (1 if one.is_last_block else splits)
        trips = ceil_div(columns, at_once * one.unroll)
        elements = min(vector, shape[along]) * ceil_div(columns, at_once) / trips
        sample = max(ceil_div(trips * sample_bytes, sum(tensor.span for tensor in tensors)), 2)
        described += [Trips(trips, sample, max(sample // 2, 2)) if 4 * sample < trips else trips, columns,
                      (one.each_trip + Step(one.cost * elements)).packed(8 + one.unroll * (2 + 4 * len(tensors))),
                      one.after.packed(20 + 8 * len(tensors))]
        for place, tensor in enumerate(tensors):
            tensor = tensor.expanded(shape)
            plane, row, column = (step * tensor.item * each for step, each in zip(tensor.strides, vectors))
            described.append([(reads if place < len(one.inputs) else writes)(tensor), row, column, plane,
                              column * at_once // width * width])

    grid = (ceil_div(rows, x if rows_along_x else y), min(splits, 0xFFFF), min(planes, 0xFFFF))
    counters = workspace(9, "int32", grid[0]) if any(one.is_last_block for one in passes) else None
    return launch(f"sweep.sweep{width}_{'_'.join(one.form for one in passes)}", grid, (x, y), rows, rows_along_x,
                  updates(counters), described, shared_bytes=max(shared_bytes, 4 * x * y))


def unrolling(columns: int, threads: int) -> int:
    """For a kernel that holds a whole row in registers."""
    return 1 if columns <= threads else 4 if columns <= 8 * threads else 16


def _cube(tensor: Tensor) -> Tensor:
    return tensor.expanded([1] * (3 - len(tensor.shape)) + list(tensor.shape))


def shaped(tensor: Tensor | None, *shape: int) -> Tensor | None:
    """A dense view, of a tensor that an operator may not have been given."""
    return tensor.viewed(shape) if tensor is not None and tensor.count else None


def transposed(tensor: Tensor, rows: int, columns: int) -> Tensor:
    """A view in which neighbouring rows are adjacent in memory."""
    return tensor.viewed([rows, columns], [1, rows])


def sum_of_parts(result: Tensor, parts: Tensor, count: int, cost: Cost = FREE) -> Launch:
    """`parts` holds `count` tensors of the result's size, one after another."""
    sharing = min(ceil_power_of_two(ceil_div(count, 4)), 8)
    return sweep((256 // sharing, sharing),
                 [Pass([transposed(parts, result.count, count)], after=Step(cost, 0, halvings(sharing)), unroll=4),
                  Pass(outputs=[result.viewed([result.count, 1])])], vector=4, rows_along_x=True)
