"""An operator's call as bytes, without its addresses: the key to its plan, and what the value process is sent."""
import ctypes
import marshal
import struct
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import torch

# Sequences are written as lists, so a tuple is always one of these.
_ON_DEVICE, _ON_HOST, _CONSTANT, _DEVICE = range(4)
_ALIGNMENT = 256  # an address's remainder is in the description, since kernels choose their vector width by it
_PLAIN = frozenset({int, float, bool, str, complex, type(None)})
_WIDEST = {bool: torch.bool, int: torch.int64, float: torch.float64, complex: torch.complex128}
_CONSTANTS = {value: name for name, value in vars(torch).items()
              if isinstance(value, torch.dtype | torch.memory_format | torch.layout)}

# Goes before a description: which captured graph's generator it draws from (0 for none), the seed, and the offset.
RANDOM_STATE = struct.Struct("<QQQ")


class Indescribable(Exception):
    pass


def describe(name: str, args: tuple[Any, ...], kwargs: dict[str, Any], result: Any) -> tuple[bytes, list[int]]:
    """Also gives the blocks in which the tensors start. Those that start in one block share its place in the list."""
    blocks: dict[int, int] = {}

    def plain(value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if isinstance(value, torch.Tensor):
            if value.is_cpu:
                copy = value.resolve_conj().resolve_neg().clone(memory_format=torch.contiguous_format)
                contents = ctypes.string_at(copy.data_ptr(), copy.nbytes)
                return _ON_HOST, _CONSTANTS[value.dtype], tuple(value.shape), contents
            if value.is_quantized or value.is_nested or value.layout != torch.strided:
                raise Indescribable("a quantized, nested or sparse tensor")
            address = value.data_ptr()
            return (_ON_DEVICE, _CONSTANTS[value.dtype], tuple(value.shape), value.stride(),
                    blocks.setdefault(address & -_ALIGNMENT, len(blocks)), address % _ALIGNMENT,
                    value.is_conj(), value.is_neg())
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        if isinstance(value, torch.Generator):
            return None
        if isinstance(value, torch.device):
            return (_DEVICE,)
        if value not in _CONSTANTS:
            raise Indescribable(f"an argument of type {type(value).__name__}")
        return _CONSTANT, _CONSTANTS[value]

    call = [name, plain(args), {key: plain(value) for key, value in kwargs.items()}, plain(result)]
    return marshal.dumps(call, 2), list(blocks)  # later versions depend on which objects are shared


def span_of(shape: tuple[int, ...], strides: tuple[int, ...]) -> int:
    """The elements from a tensor's first to its last."""
    return 0 if 0 in shape else 1 + sum((size - 1) * stride for size, stride in zip(shape, strides))


def rebuild(description: bytes, flat: Callable[[torch.dtype, int], torch.Tensor]) -> tuple[str, Any, Any, Any]:
    """The name, arguments and result, on the host. `flat` gives each device tensor's elements in turn."""

    def built(value: Any) -> Any:
        if type(value) is list:
            return [built(item) for item in value]
        if type(value) is not tuple:
            return value
        if value[0] == _ON_DEVICE:
            _, dtype, shape, strides, _, _, is_conj, is_neg = value
            tensor = flat(getattr(torch, dtype), span_of(shape, strides)).as_strided(shape, strides)
            tensor = tensor.conj() if is_conj else tensor
            return tensor._neg_view() if is_neg else tensor
        if value[0] == _ON_HOST:
            _, dtype, shape, contents = value
            tensor = torch.empty(shape, dtype=getattr(torch, dtype))
            ctypes.memmove(tensor.data_ptr(), contents, len(contents))
            return tensor
        return torch.device("cpu") if value[0] == _DEVICE else getattr(torch, value[1])

    name, args, kwargs, result = marshal.loads(description)
    return name, built(args), {key: built(value) for key, value in kwargs.items()}, built(result)


def tensors_in(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from tensors_in(item)


def map_tensors(function: Callable[[torch.Tensor], Any], value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map_tensors(function, item) for item in value)
    if isinstance(value, dict):
        return {key: map_tensors(function, item) for key, item in value.items()}
    return function(value) if isinstance(value, torch.Tensor) else value


def overload_named(name: str) -> Any:
    """`name` is as the dispatcher has it, such as "aten::add.Tensor"."""
    namespace, _, rest = name.partition("::")
    packet, _, overload = rest.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace), packet), overload or "default")


def written_arguments(op: Any, args: Any, kwargs: dict[str, Any]) -> list[torch.Tensor]:
    """Batch norm's schemas do not own up to changing the running statistics."""
    return [tensor for place, argument in enumerate(op._schema.arguments)
            if argument.is_write or argument.name in ("running_mean", "running_var")
            for tensor in tensors_in(args[place] if place < len(args) else kwargs.get(argument.name))]


@cache
def _tensor_places(op: Any) -> list[int]:
    return [place for place, argument in enumerate(op._schema.arguments) if str(argument.type) == "Tensor"]


def with_numbers_as_tensors(op: Any, args: Sequence[Any]) -> Sequence[Any]:
    """The 2 of `x + 2` is a tensor that promotes as a number does. Python is handed a number, and cannot hand it back.

    So it becomes an ordinary tensor, of a type that leads to the same result.
    """
    for place in _tensor_places(op):
        if place < len(args) and type(number := args[place]) in _WIDEST:
            tensor = torch.scalar_tensor(number, dtype=_WIDEST[type(number)], device="cpu")
            other = next((arg for arg in args if isinstance(arg, torch.Tensor)), number)
            wanted = torch.result_type(other, number)
            if torch.result_type(other, tensor) != wanted:
                tensor = tensor.to(wanted)
            args = (*args[:place], tensor, *args[place + 1:])
    return args
