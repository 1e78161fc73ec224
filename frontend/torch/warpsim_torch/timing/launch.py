"""Launches of the kernels in frontend/stand_ins/kernels, and how a planner writes one down."""
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .call import Tensor

Dim3 = tuple[int, int, int]


@dataclass(frozen=True)
class Gpu:
    sm_count: int
    capability: int  # 90 for 9.0
    max_threads_per_sm: int
    shared_bytes_per_block: int  # the most that a kernel can opt in to
    l2_bytes: int


class Operand(NamedTuple):
    address: int
    bytes: int
    is_read: bool
    is_written: bool


class Loop(NamedTuple):
    parameter_offset: int | None
    stride: int
    least: int


@dataclass(frozen=True)
class Launch:
    """KernelPlan, in frontend/stand_ins/kernel_plan.h."""
    module: str
    kernel: str
    grid: Dim3
    block: Dim3
    cluster: Dim3
    shared_bytes: int
    parameters: bytes
    operands: list[Operand]
    loops: list[Loop]


@dataclass(frozen=True)
class Planned:
    launches: list[Launch]
    by_traffic: bool


@dataclass(frozen=True)
class Pointer:
    tensor: Tensor | None  # None is a null pointer
    is_read: bool
    is_written: bool


@dataclass(frozen=True)
class Trips:
    """A parameter that counts a long loop, so that two short runs can be timed in its place."""
    count: int
    stride: int = 1
    least: int = 1


def reads(tensor: Tensor | None) -> Pointer:
    return Pointer(tensor, True, False)


def writes(tensor: Tensor | None) -> Pointer:
    return Pointer(tensor, False, True)


def updates(tensor: Tensor | None) -> Pointer:
    return Pointer(tensor, True, True)


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def floor_power_of_two(n: int) -> int:
    return 1 << max(n.bit_length() - 1, 0)


def ceil_power_of_two(n: int) -> int:
    return 1 << max(n - 1, 0).bit_length()


def _flattened(parameters: Sequence[object]) -> Iterator[object]:
    for parameter in parameters:
        if isinstance(parameter, list | tuple):
            yield from _flattened(parameter)
        else:
            yield parameter


def _dim3(size: int | Sequence[int]) -> Dim3:
    x, y, z, *_ = (size, 1, 1) if isinstance(size, int) else (*size, 1, 1)
    return x, y, z


# A planner knows no addresses. It places buffer n at n << _BUFFER_BITS, and `placed` moves it to where it is.
_BUFFER_BITS = 40
_WORKSPACES = 1 << 56  # above every address of the program's


def launch(kernel: str, grid: int | Sequence[int], block: int | Sequence[int], *parameters: object,
           shared_bytes: int = 0) -> Launch:
    """`kernel` is "module.name". Parameters are Pointers, Trips, 32-bit integers, bytes, or lists of those."""
    packed, loops = bytearray(), []
    operands: dict[int, Operand] = {}
    for parameter in _flattened(parameters):
        if isinstance(parameter, Pointer):
            packed += bytes(-len(packed) % 8) + struct.pack("<Q", _add_operand(operands, parameter))
            continue
        if isinstance(parameter, bytes):
            packed += parameter
            continue
        if isinstance(parameter, Trips):
            loops.append(Loop(len(packed), parameter.stride, parameter.least))
            parameter = parameter.count
        assert isinstance(parameter, int), parameter
        packed += struct.pack("<I", parameter & 0xFFFFFFFF)
    module, name = kernel.split(".")
    return Launch(module, name, _dim3(grid), _dim3(block), (1, 1, 1), shared_bytes, bytes(packed),
                  list(operands.values()), loops)


def _add_operand(operands: dict[int, Operand], pointer: Pointer) -> int:
    """Gives the kernel's pointer, as StandIn::address_of has it. What is read and written in place is one operand."""
    tensor = pointer.tensor
    if tensor is None:
        return 0
    base = tensor.buffer << _BUFFER_BITS if tensor.buffer >= 0 else _WORKSPACES + (-tensor.buffer << 30)
    address = base + tensor.offset
    known = operands.get(address, Operand(address, tensor.item, False, False))
    operands[address] = Operand(address, max(known.bytes, tensor.span), known.is_read or pointer.is_read,
                                known.is_written or pointer.is_written)
    return ((1024 + list(operands).index(address)) << 39) + address % 128


def placed(planned: Launch, buffers: Sequence[int]) -> Launch:
    def moved(operand: Operand) -> Operand:
        if operand.address >= _WORKSPACES:
            return operand
        buffer, offset = divmod(operand.address, 1 << _BUFFER_BITS)
        return Operand(buffers[buffer] + offset, *operand[1:])

    return replace(planned, operands=[moved(operand) for operand in planned.operands])
