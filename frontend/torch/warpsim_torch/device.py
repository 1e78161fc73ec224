"""Queues operators' stand-ins on the current stream, each with the job that gives its values."""
import bisect
import ctypes
import struct
import threading
from collections import OrderedDict
from functools import cache
from typing import Any, NamedTuple

import torch

from . import library, timing, value_process
from .description import describe, span_of, tensors_in, written_arguments
from .library import List, PlannedLaunch, PlannedOperator, Stretch, list_of

_MOST_PLANS = 1 << 13
_MOST_THAT_STEER = 1 << 20
_WORKSPACES = 1 << 56  # from here up lie the temporaries that planners make up


class Plan(NamedTuple):
    """What serves every call that has one description."""
    description: bytes
    launches: PlannedOperator
    tensors: List
    may_steer: bool  # as all its tensors may


class Step(NamedTuple):
    """One call of an operator."""
    plan: Plan
    addresses: bytes


_plans: OrderedDict[bytes, Plan] = OrderedDict()
_starting = threading.Lock()
_has_value_process = False


@cache
def _gpu() -> timing.Gpu:
    gpu = torch.cuda.get_device_properties(0)
    return timing.Gpu(gpu.multi_processor_count, 10 * gpu.major + gpu.minor, gpu.max_threads_per_multi_processor,
                      gpu.shared_memory_per_block_optin, gpu.L2_cache_size)


def _current_stream() -> int:
    return int(torch._C._cuda_getCurrentRawStream(torch._C._cuda_getDevice()))


def may_steer(tensor: torch.Tensor) -> bool:
    """Whether it is small and holds integers, as a mask or a length that a program branches on."""
    return tensor.numel() <= _MOST_THAT_STEER and not tensor.is_floating_point() and not tensor.is_complex()


def step_of(name: str, op: Any, args: tuple[Any, ...], kwargs: dict[str, Any], result: Any, is_whole: bool) -> Step:
    """Follows the operator's rehearsal. If that could not show its kernels, the operator is planned `is_whole`."""
    description, blocks = describe(name, args, kwargs, result)
    plan = _plans.pop(description, None) or Plan(description, *_plan(op, args, kwargs, result, blocks, is_whole))
    _plans[description] = plan
    if len(_plans) > _MOST_PLANS:
        _plans.popitem(last=False)
    return Step(plan, struct.pack(f"{len(blocks)}Q", *blocks))


def _plan(op: Any, args: tuple[Any, ...], kwargs: dict[str, Any], result: Any, blocks: list[int],
          is_whole: bool) -> tuple[PlannedOperator, List, bool]:
    in_order = sorted((block, place) for place, block in enumerate(blocks))

    def stretch(address: int, size: int, is_read: bool, is_written: bool) -> Stretch:
        if address >= _WORKSPACES:
            return Stretch(address, size, library.NO_TENSOR, is_read, is_written)
        block, place = in_order[bisect.bisect(in_order, (address, len(blocks))) - 1]
        return Stretch(address - block, size, place, is_read, is_written)

    launches = [
        PlannedLaunch(launch.module.encode(), launch.kernel.encode(), launch.grid, launch.block, launch.cluster,
                      launch.shared_bytes, list_of(ctypes.c_uint8, launch.parameters),
                      list_of(Stretch, [stretch(*operand) for operand in launch.operands]),
                      list_of(library.Loop, [(-1 if offset is None else offset, *rest)
                                             for offset, *rest in launch.loops]))
        for launch in timing.plan(op, args, kwargs, result, _gpu(), [] if is_whole else library.seen()).launches]
    written = {tensor.data_ptr() for tensor in [*written_arguments(op, args, kwargs), *tensors_in(result)]}
    tensors = [tensor for tensor in tensors_in([args, list(kwargs.values()), result]) if not tensor.is_cpu]
    stretches = [stretch(tensor.data_ptr(), tensor.itemsize * span_of(tensor.shape, tensor.stride()), True,
                         tensor.data_ptr() in written) for tensor in tensors]
    planned = PlannedOperator(op._schema.name.encode(), list_of(PlannedLaunch, launches))
    return planned, list_of(Stretch, stretches), all(map(may_steer, tensors))


def _need_value_process() -> None:
    global _has_value_process
    with _starting:
        if not _has_value_process:
            library.connect(*value_process.start(only_estimates=library.mode() == "estimate"))
            _has_value_process = True


def queue(steps: list[Step], whole: Step, random_state: bytes) -> None:
    """`steps` give the time. `whole`, the call that they are part of, gives the values."""
    job = None
    if whole.plan.may_steer or library.mode() != "estimate":
        _need_value_process()
        job = random_state + whole.plan.description
    stream = _current_stream()
    for plan, addresses in steps:
        if plan.launches.launches.count:
            torch.cuda.check_error(library.queue(stream, plan.launches, addresses, job, len(job or b""),
                                                 whole.plan.tensors, whole.addresses))
            job = None


def queue_products(with_values: bool) -> None:
    """The calls of cuBLAS in this thread's last rehearsal."""
    torch.cuda.check_error(library.queue_stand_ins(_current_stream(), with_values))


def tell(random_state: bytes) -> None:
    """Gives the value process the state with which a graph is about to be launched."""
    if _has_value_process:
        torch.cuda.check_error(library.tell(_current_stream(), random_state, len(random_state)))


def on_host(tensor: torch.Tensor) -> torch.Tensor:
    """The same memory, as a tensor of the CPU's. Only what the device has finished is there."""
    if tensor.is_cpu or tensor.numel() == 0:
        return tensor if tensor.is_cpu else torch.empty(tensor.shape, dtype=tensor.dtype, device="cpu")
    size = tensor.itemsize * span_of(tensor.shape, tensor.stride())
    memory = (ctypes.c_uint8 * size).from_address(library.host_address(tensor.data_ptr()))
    return torch.frombuffer(memory, dtype=tensor.dtype).as_strided(tensor.shape, tensor.stride())
