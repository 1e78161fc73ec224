"""What runs in place of each of PyTorch's CUDA operators.

The operator's own host code is first rehearsed (see frontend/cuda/rehearsal.h), so its checks, its outputs and its use
of the allocator are the card's. If it launched a kernel that has no PTX, stand-ins take that kernel's place. If it only
called cuBLAS, those calls are let through. Otherwise it is run again, in earnest.
"""
import threading
from functools import cache, cached_property
from typing import Any, NoReturn

import torch

from . import closed_libraries, device, library, origins, values
from .description import (
    Indescribable,
    map_tensors,
    overload_named,
    tensors_in,
    with_numbers_as_tensors,
    written_arguments,
)
from .library import CLOSED_LAUNCHES, INNER_WORK, OWN_WORK, READ_BACK, STAND_INS
from .random_numbers import NO_STATE, Draw

# These wrap a number in a tensor on the device, which PyTorch cannot hand to an operator in Python. So they are given
# an ordinary tensor here. With each are the overload that takes it, and its place.
_NUMBER_ON_DEVICE = {
    f"aten::{name}{suffix}": (overload + suffix, place)
    for name, overload, place in [("pow.Scalar", "Tensor_Tensor", 0), ("isin.Scalar_Tensor", "Tensor_Tensor", 0),
                                  ("bucketize.Scalar", "Tensor", 0), ("searchsorted.Scalar", "Tensor", 1)]
    for suffix in ("", "_out")}

# From PyTorch 2.9. In older ones only calls of closed libraries are replaced, so the build must have PTX.
CAN_KEEP_KERNELS = hasattr(torch.library, "get_kernel")


class _Thread(threading.local):
    steps: list[device.Step] | None = None  # of the rehearsal in progress
    origin = 0


class _ReadsBack(Exception):
    """Ends the rehearsals of the operators that called one which needs the device's values."""


_thread = _Thread()


@cache
def _has_several_gpus() -> bool:
    return bool(torch._C._cuda_getDeviceCount() > 1)


def _device_of(args: tuple[Any, ...], kwargs: dict[str, Any]) -> int:
    """The GPU that a call runs on; -1 for the current one."""
    devices = (tensor.device for tensor in tensors_in([args, list(kwargs.values())]) if tensor.is_cuda)
    found = kwargs.get("device") or next(devices, None)
    return found.index if found is not None and found.type == "cuda" and found.index is not None else -1


class _Origin:
    """Within it, this thread's launches have that origin."""

    def __init__(self, number: int) -> None:
        self.number = number

    def __enter__(self, *_: Any) -> None:
        self.number, _thread.origin = _thread.origin, self.number
        library.set_origin(_thread.origin)

    __exit__ = __enter__


class Collective:
    """An operator of torch.distributed. It runs as it is, on our NCCL, and only needs its place in the report."""

    def __init__(self, name: str) -> None:
        self.kernel = torch.library.get_kernel(name, "CUDA")
        self.short_name = name.removeprefix("c10d::").strip("_")

    def __call__(self, keys: Any, /, *args: Any, **kwargs: Any) -> Any:
        with torch._C.DisableTorchFunction(), _Origin(origins.of_call(self.short_name, False, args, None)):
            return self.kernel.call_boxed(keys, *args, **kwargs)


class Operator:
    def __init__(self, name: str) -> None:
        self.name = name
        self.kernel = torch.library.get_kernel(name, "CUDA") if CAN_KEEP_KERNELS else None
        packet = name.partition(".")[0]
        self.short_name = packet.removeprefix("aten::")
        self.is_copy = self.short_name == "copy_"
        self.library_call = closed_libraries.HOST_CODE.get(packet)
        self.needs_values = closed_libraries.is_solver(packet)

    @cached_property
    def op(self) -> Any:
        return overload_named(self.name)

    @cached_property
    def is_random(self) -> bool:
        return torch.Tag.nondeterministic_seeded in self.op.tags

    @cached_property
    def is_elementwise(self) -> bool:
        return torch.Tag.pointwise in self.op.tags or self.is_copy or self.short_name.startswith("_foreach_")

    def __call__(self, keys: Any, /, *args: Any, **kwargs: Any) -> Any:
        with torch._C.DisableTorchFunction():
            if self.short_name == "_local_scalar_dense" or (self.is_copy and not (args[0].is_cuda and args[1].is_cuda)):
                return self.cross_to_or_from_host(keys, args, kwargs)
            if self.is_copy and args[0].device != args[1].device:
                return self.cross_to_other_gpu(keys, args, kwargs)
            before = torch.cuda._exchange_device(_device_of(args, kwargs)) if _has_several_gpus() else -1
            try:
                return self.run(keys, args, kwargs) if _thread.steps is None else self.run_within(keys, args, kwargs)
            except Indescribable as what:
                self.refuse(f"it is given {what}")
            finally:
                if before >= 0:
                    torch.cuda._maybe_exchange_device(before)

    def cross_to_other_gpu(self, keys: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Only a plain copy crosses. What a kernel would do on the way is done before it and after."""
        target, source = args[:2]
        if not target.is_contiguous():
            return target.copy_(torch.empty_like(target, memory_format=torch.contiguous_format).copy_(source))
        source = source.to(target.dtype).expand_as(target).resolve_conj().resolve_neg().contiguous()
        return self.own_code(keys, (target, source, *args[2:]), kwargs)

    def cross_to_or_from_host(self, keys: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        result = self.own_code(keys, args, kwargs)
        if _thread.steps is None and not any(args[2:]):  # which is non_blocking
            origins.note_wait(f"a copy to the {'GPU' if args[0].is_cuda else 'CPU'}" if self.is_copy else "item()")
        return result

    def own_code(self, keys: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if self.name in _NUMBER_ON_DEVICE:
            return self.with_number_on_device(args, kwargs)
        if self.kernel is None:
            return self.op._op_dk(torch._C.DispatchKey.CompositeExplicitAutograd, *args, **kwargs)
        if self.is_copy and library.mode() == "estimate" and args[0].is_cuda and not device.may_steer(args[0]):
            library.set_copies_only_take_time(True)
            try:
                return self.kernel.call_boxed(keys, *with_numbers_as_tensors(self.op, args), **kwargs)
            finally:
                library.set_copies_only_take_time(False)
        return self.kernel.call_boxed(keys, *with_numbers_as_tensors(self.op, args), **kwargs)

    def with_number_on_device(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        overload, place = _NUMBER_ON_DEVICE[self.name]
        number = torch.full((), args[place], dtype=torch.result_type(*args[:2]), device="cuda")
        return getattr(self.op.overloadpacket, overload)(*args[:place], number, *args[place + 1:], **kwargs)

    def rehearse(self, keys: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, int]:
        if self.needs_values:
            raise _ReadsBack
        library.begin_rehearsal()
        try:
            result = self.library_call(self.op, *args, **kwargs) if self.library_call else NotImplemented
            calls_library = result is not NotImplemented
            if not calls_library:
                result = self.own_code(keys, args, kwargs)
        finally:
            met = library.end_rehearsal()
            if met & READ_BACK:
                raise _ReadsBack from None
        return result, met & ~OWN_WORK | CLOSED_LAUNCHES if calls_library else met

    def run_within(self, keys: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """The operator that called this one will give the values of both."""
        result, met = self.rehearse(keys, args, kwargs)
        # A plain copy would move values that are not there yet, so it too has a stand-in.
        if met & CLOSED_LAUNCHES or (met & OWN_WORK and self.is_copy):
            assert _thread.steps is not None
            _thread.steps.append(device.step_of(self.name, self.op, args, kwargs, result, not met & OWN_WORK))
        return result

    def run(self, keys: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        draw = Draw(args, kwargs) if self.is_random else None
        steps = _thread.steps = []
        try:
            result, met = self.rehearse(keys, args, kwargs)
        except _ReadsBack:
            _thread.steps = None
            steps.clear()
            if not self.has_values:
                return self.own_code(keys, args, kwargs)
            result, met = self.size_by_values(args, kwargs), READ_BACK | CLOSED_LAUNCHES
        finally:
            _thread.steps = None

        if not met and not steps:
            return result
        with _Origin(origins.of_call(self.short_name, self.is_elementwise, args, result)):
            if met & CLOSED_LAUNCHES:
                self.stand_in(args, kwargs, result, steps, met, draw)
            elif steps or met & (OWN_WORK | INNER_WORK):
                del result
                if draw:
                    draw.undo()
                return self.own_code(keys, args, kwargs)
            if met & STAND_INS:
                device.queue_products(with_values=not met & CLOSED_LAUNCHES)
        return result

    def stand_in(self, args: tuple[Any, ...], kwargs: dict[str, Any], result: Any, steps: list[device.Step], met: int,
                 draw: Draw | None) -> None:
        if not self.has_values:
            self.refuse("its kernel has no PTX, and nothing computes it on the CPU")
        whole = device.step_of(self.name, self.op, args, kwargs, result, not met & OWN_WORK)
        device.queue([*steps, whole], whole, draw.state(whole.plan.description) if draw else NO_STATE)
        if met & READ_BACK:
            origins.note_wait(self.short_name)

    @cached_property
    def has_values(self) -> bool:
        return values.can_compute(self.name)

    def size_by_values(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Waits for the inputs, as the operator does on a card, and makes outputs like those that the CPU gives."""
        torch.cuda.current_stream().synchronize()
        copies = {id(tensor): (tensor, device.on_host(tensor).clone())
                  for tensor in written_arguments(self.op, args, kwargs)}
        host_args, host_kwargs = map_tensors(
            lambda tensor: copies[id(tensor)][1] if id(tensor) in copies else device.on_host(tensor), (args, kwargs))
        host_result = self.op(*host_args, **host_kwargs)
        originals = {id(copy): tensor.resize_(copy.shape) for tensor, copy in copies.values()}
        return map_tensors(lambda tensor: originals[id(tensor)] if id(tensor) in originals else torch.empty_strided(
            tensor.shape, tensor.stride(), dtype=tensor.dtype, device="cuda"), host_result)

    def refuse(self, cause: str) -> NoReturn:
        library.refuse(f"error: {self.name} cannot be simulated: {cause}".encode())
        raise NotImplementedError(f"warpsim cannot simulate {self.name}: {cause}") from None
