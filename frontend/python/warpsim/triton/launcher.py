"""From Triton's arguments to those of the PTX kernel that it compiled."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from triton.backends.nvidia.driver import make_tensordesc_arg
from triton.runtime.cache import get_cache_manager
from triton.runtime.jit import TensorWrapper

from ..arguments import TensorMap
from ..errors import InputError

if TYPE_CHECKING:
    from .driver import SimulatedDriver

# By Triton's numbers for them.
_SWIZZLE_BYTES = (0, 32, 64, 128)
_ELEMENT_TYPES = ("u8", "u16", "u32", "s32", "u64", "s64", "f16", "f32", "f32", "f64", "bf16", "tf32", "tf32")
_FLOAT_FORMATS = {"fp16": "<f2", "fp32": "<f4", "f32": "<f4", "fp64": "<f8"}


@dataclass(frozen=True)
class LoadedKernel:
    registers: int | None


def _unwrapped(value: Any) -> Any:
    return value.base if isinstance(value, TensorWrapper) else value


def _scalar(kind: str, value: Any) -> Any:
    if kind == "bf16":
        return struct.pack("<f", value)[2:]  # cut, not rounded, as by Triton's own launcher
    if kind in _FLOAT_FORMATS:
        with np.errstate(over="ignore"):
            return np.array(value, _FLOAT_FORMATS[kind]).tobytes()
    return _unwrapped(value)


def _descriptor(descriptor: Any, layout: dict[str, Any] | None) -> list[Any]:
    """Before Hopper there is no layout, and the kernel takes a pointer and numbers in place of a tensor map."""
    if layout is None:
        spare = [None] * (make_tensordesc_arg.__code__.co_argcount - 1)
        return [_unwrapped(part) for part in make_tensordesc_arg(descriptor, *spare)]
    if layout.get("is_im2col") or layout["fp4_padded"]:
        raise InputError("error: im2col and 4-bit tensor descriptors are not simulated")
    rounded = getattr(descriptor, "round_f32_to_tf32", False)
    tensor_map = TensorMap(
        _unwrapped(descriptor.base),
        layout["block_size"],
        _SWIZZLE_BYTES[layout["swizzle"]],
        descriptor.padding == "nan",
        descriptor.shape,
        descriptor.strides,
        "tf32" if rounded else _ELEMENT_TYPES[layout["elem_type"]],
    )
    return [tensor_map, *descriptor.shape, *descriptor.strides]


def _flattened(kinds: Any, values: Any, layouts: Iterator[dict[str, Any]]) -> Iterator[Any]:
    for kind, value in zip(kinds, values, strict=True):
        if isinstance(kind, tuple):
            yield from _flattened(kind, value, layouts)
        elif kind.startswith("tensordesc"):
            yield from _descriptor(value, next(layouts, None))
        elif kind != "constexpr":
            yield _scalar(kind, value)


def _compiled_ptx(source: Any, metadata: Any) -> Path:
    files = get_cache_manager(metadata.hash).get_group(f"{source.name[:150]}.json") or {}
    for name, path in files.items():
        if name.endswith(".ptx"):
            return Path(path)
    raise InputError(f"error: Triton kept no PTX for {metadata.name}\nhint: unset TRITON_STORE_BINARY_ONLY")


class Launcher:
    def __init__(self, driver: "SimulatedDriver", source: Any, metadata: Any) -> None:
        self._driver, self._metadata = driver, metadata
        self._kinds = list(source.signature.values())
        self._kernel = driver.gpu.load(_compiled_ptx(source, metadata))[metadata.name]

    def __call__(self, x: int, y: int, z: int, stream: int, loaded: LoadedKernel, _packed: object, *rest: Any) -> None:
        description, on_enter, on_exit, *values = rest
        if on_enter is not None:
            on_enter(description)
        if x * y * z > 0:
            self._launch((x * self._metadata.num_ctas, y, z), loaded, values)
        if on_exit is not None:
            on_exit(description)

    def _launch(self, grid: tuple[int, int, int], loaded: LoadedKernel, values: list[Any]) -> None:
        metadata = self._metadata
        arguments = list(_flattened(self._kinds, values, iter(metadata.tensordesc_meta or ())))
        # The user's allocator is not asked for scratch memory, since it would want a real GPU.
        for size in (metadata.global_scratch_size, metadata.profile_scratch_size):
            arguments.append(np.zeros(size * grid[0] * grid[1] * grid[2], np.uint8) if size else None)
        self._driver.last_report = self._kernel.launch(
            *arguments,
            grid=grid,
            block=32 * metadata.num_warps,
            shared=metadata.shared,
            cluster=metadata.num_ctas if metadata.num_ctas > 1 else None,
            registers=loaded.registers,
            cooperative=metadata.launch_cooperative_grid,
        )
