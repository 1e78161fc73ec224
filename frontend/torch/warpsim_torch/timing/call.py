"""An operator's call as planners see it: shapes, strides and types, with no values and no addresses."""
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from math import prod
from typing import Any

_ITEM_BYTES = dict(float64=8, int64=8, uint64=8, complex64=8, complex128=16, float32=4, int32=4, uint32=4, complex32=4,
                   float16=2, bfloat16=2, int16=2, uint16=2)


def item_bytes(dtype: str) -> int:
    return _ITEM_BYTES.get(dtype, 1)


def dense_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(prod(shape[dim + 1:]) for dim in range(len(shape)))


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements
    dtype: str
    buffer: int  # tensors that start in the same 256 bytes share a number; an operator's workspaces are negative
    offset: int = 0  # in bytes, from a multiple of 256

    @property
    def item(self) -> int:
        return item_bytes(self.dtype)

    @cached_property
    def count(self) -> int:
        return prod(self.shape)

    @cached_property
    def span(self) -> int:
        """The bytes from its first element to the end of its last."""
        return self.count and self.item * (1 + sum((size - 1) * step for size, step in zip(self.shape, self.strides)))

    @property
    def is_contiguous(self) -> bool:
        return all(size == 1 or step == dense for size, step, dense
                   in zip(self.shape, self.strides, dense_strides(self.shape)))

    @property
    def is_channels_last(self) -> bool:
        rank = len(self.shape)
        return rank > 3 and not self.is_contiguous and self.permuted(0, *range(2, rank), 1).is_contiguous

    def viewed(self, shape: Sequence[int], strides: Sequence[int] | None = None) -> "Tensor":
        return replace(self, shape=tuple(shape), strides=dense_strides(shape) if strides is None else tuple(strides))

    def permuted(self, *dims: int) -> "Tensor":
        return self.viewed([self.shape[dim] for dim in dims], [self.strides[dim] for dim in dims])

    def narrowed(self, dim: int, start: int, size: int) -> "Tensor":
        return replace(self, shape=(*self.shape[:dim], size, *self.shape[dim + 1:]),
                       offset=self.offset + start * self.strides[dim] * self.item)

    def expanded(self, shape: Sequence[int]) -> "Tensor":
        own = [0 if size == 1 else step for size, step in zip(self.shape, self.strides)]
        return self.viewed(shape, ([0] * len(shape) + own)[len(own):])


def workspace(number: int, dtype: str, *shape: int) -> Tensor:
    """A temporary of the operator's own. Those of one number lie in one place, as the caching allocator has it."""
    return Tensor(shape, dense_strides(shape), dtype, -1 - number)


def tensors_in(value: object) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from tensors_in(item)


@dataclass(frozen=True)
class Call:
    name: str  # "add_" for aten::add_.Tensor
    arguments: tuple[tuple[str, Any], ...]  # by the schema's names and in its order, less the `out` arguments
    results: tuple[Any, ...]
    changed: tuple[Tensor, ...] = ()  # the arguments that it writes to

    def __getitem__(self, key: int | str) -> Any:
        """An argument by place or by name; None if this overload has none of that name."""
        return self.arguments[key][1] if isinstance(key, int) else dict(self.arguments).get(key)

    @property
    def function(self) -> str:
        """The name that add, add_ and _foreach_add_ have in common."""
        return self.name.removeprefix("_foreach").strip("_")

    @property
    def inputs(self) -> list[Tensor]:
        return list(tensors_in(tuple(value for _, value in self.arguments)))

    @property
    def outputs(self) -> list[Tensor]:
        return list(dict.fromkeys(tensors_in(self.results + self.changed)))


def describe(name: str, schema: Sequence[Any], args: Sequence[Any], kwargs: dict[str, Any], result: object,
             is_on_device: Callable[[Any], bool]) -> tuple[Call, list[int]]:
    """The call, and where each of its buffers starts. A tensor on the host counts as a number."""
    buffers: dict[int, int] = {}

    def plain(value: Any) -> Any:
        if value is None or isinstance(value, int | float | str):
            return value
        if isinstance(value, list | tuple):
            return tuple(map(plain, value))
        if not hasattr(value, "data_ptr"):
            return None
        if not is_on_device(value):
            return 1.5
        address = value.data_ptr()
        return Tensor(tuple(value.shape), value.stride(), str(value.dtype).removeprefix("torch."),
                      buffers.setdefault(address & ~255, len(buffers)), address & 255)

    arguments = []
    changed: list[Tensor] = []
    for place, argument in enumerate(schema):
        value = plain(args[place] if place < len(args) else kwargs.get(argument.name, argument.default_value))
        if not argument.is_out:
            arguments.append((argument.name, value))
        if argument.alias_info is not None and argument.alias_info.is_write:
            changed += tensors_in(value)
    results = plain(result if isinstance(result, tuple) else (result,))
    return Call(name, tuple(arguments), results, tuple(changed)), list(buffers)


@dataclass(frozen=True)
class Kernel:
    """A launch that PyTorch made for an operator. Its code is closed to us, but its name and shape are not."""
    name: str  # with no namespace and no template arguments
    numbers: tuple[int, ...]  # the integers and booleans among its template arguments
    symbol: str
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    shared_bytes: int
    earlier: tuple["Kernel", ...] = field(default=(), compare=False, repr=False)  # the operator's launches so far

    @property
    def blocks(self) -> int:
        return prod(self.grid)

    @property
    def threads(self) -> int:
        return prod(self.block)


@cache
def read_symbol(symbol: str) -> tuple[str, tuple[int, ...]]:
    """A kernel's name and numbers. In a mangled symbol, each namespace and then the name follow their lengths."""
    start = re.match("_ZN?", symbol)
    name, rest = symbol, symbol[start.end():] if start else ""
    while length := re.match(r"L?(\d+)", rest):
        name, rest = rest[length.end():][:int(length[1])], rest[length.end() + int(length[1]):]
    return name, tuple(int(number.replace("n", "-")) for number in re.findall(r"L[a-z](n?\d+)E", rest))
