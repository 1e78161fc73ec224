"""Chooses and shapes the kernels whose simulation gives an operator's time.

Each launch that PyTorch makes has a stand-in with the same threads, chosen by the kernel's name, that makes the same
accesses and does as much arithmetic. An operator that calls a closed library is planned whole.
"""
from collections.abc import Sequence
from functools import cache
from typing import Any

from . import attention, convolution, elementwise, indexing, lists, norms, pooling, reductions, sorting  # noqa: F401
from .call import Call, Kernel, describe, read_symbol
from .launch import Dim3, Gpu, Launch, Loop, Operand, Planned, placed
from .registry import OPERATORS, planner_of
from .traffic import plan_traffic

__all__ = ["Gpu", "Launch", "Loop", "Operand", "Planned", "plan"]

# What a planner raises if its kernel is launched by an operator that it does not know, with other arguments.
_UNEXPECTED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def plan(op: Any, args: tuple[Any, ...], kwargs: dict[str, Any], result: object, gpu: Gpu,
         seen: Sequence[tuple[str, Dim3, Dim3, int]] = ()) -> Planned:
    """`op` is a torch._ops.OpOverload whose outputs have been allocated; only tensors' metadata is read. `seen` has
    the symbol, grid, block and shared bytes of its launches."""
    call, buffers = describe(*_signature(op), args, kwargs, result, lambda tensor: not tensor.is_cpu)
    kernels: list[Kernel] = []
    for symbol, grid, block, shared_bytes in seen:
        kernels.append(Kernel(*read_symbol(symbol), symbol, grid, block, shared_bytes, tuple(kernels)))
    launches = [placed(launch, buffers) for launch in plan_call(call, kernels, gpu)]
    return Planned(launches, by_traffic=any(launch.module == "traffic" for launch in launches))


@cache
def _signature(op: Any) -> tuple[str, list[Any]]:
    return op._schema.name.removeprefix("aten::"), op._schema.arguments


def plan_call(call: Call, kernels: Sequence[Kernel], gpu: Gpu) -> list[Launch]:
    if not kernels:
        try:
            return OPERATORS[call.name](call, gpu)
        except _UNEXPECTED:
            return plan_traffic(call)
    launches = []
    largest = max(kernels, key=lambda kernel: 0 if kernel.symbol.startswith("mem") else kernel.blocks * kernel.threads)
    for kernel in kernels:
        try:
            launches.append(planner_of(kernel)(call, kernel, gpu))
        except _UNEXPECTED:
            launches += plan_traffic(call, None if kernel is largest else kernel.blocks * kernel.threads)
    return launches
