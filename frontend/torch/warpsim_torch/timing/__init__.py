"""Chooses and shapes the kernels whose simulation gives an operator's time, following how PyTorch launches its own."""
from functools import cache, lru_cache
from typing import Any

from .call import Call, describe
from .launch import Gpu, Launch, Loop, Operand, Planned, placed
from .traffic import plan_traffic

__all__ = ["Gpu", "Launch", "Loop", "Operand", "Planned", "plan"]


def plan(op: Any, args: tuple[Any, ...], kwargs: dict[str, Any], result: object, gpu: Gpu,
         seen: object = ()) -> Planned:
    """`op` is a torch._ops.OpOverload whose outputs have been allocated. Only tensors' metadata is read."""
    call, buffers = describe(*_signature(op), args, kwargs, result, lambda tensor: not tensor.is_cpu)
    planned = plan_call(call, gpu)
    return Planned([placed(launch, buffers) for launch in planned.launches], planned.by_traffic)


@cache
def _signature(op: Any) -> tuple[str, list[Any]]:
    return op._schema.name.removeprefix("aten::"), op._schema.arguments


@lru_cache(maxsize=1 << 13)
def plan_call(call: Call, gpu: Gpu) -> Planned:
    return Planned(plan_traffic(call), by_traffic=True)
