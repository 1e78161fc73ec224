"""Describes attention or a convolution to the kernels of tiles.cuh."""
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .arithmetic import FREE, Cost
from .call import Tensor, workspace
from .launch import Gpu, Launch, Pointer, Trips, ceil_div, launch
from .layout import layout

_ROLES = ("held", "left", "right", "direct", "added", "result")
_LEAST_STEPS = 16  # a longer loop is timed from two of about this length
_BY_WARPGROUPS = {9: "warpgroup_tiles", 10: "tensor_memory_tiles"}  # by major version


@dataclass(frozen=True)
class Tile:
    """A tensor as the blocks take it. Each has `count` tiles in a row, one a step, and then starts again."""
    tensor: Tensor
    bytes: int
    dims: Sequence[int]  # of the grid, along which blocks have tiles of their own; along the others they share them
    count: int = 1


def has_warpgroups(gpu: Gpu) -> bool:
    return gpu.capability // 10 in _BY_WARPGROUPS


def tiled(gpu: Gpu, grid: Sequence[int], steps: int, *, warps: int, products: tuple[float, float], stages: int,
          shared_bytes: int, registers: int = 0, by_warpgroups: bool = False, scores: int = 0,
          causal_dim: int | None = None, before: Cost = FREE, each_step: Cost = FREE, after: Cost = FREE,
          **tiles: Tile | None) -> Launch:
    """`grid` has its slowest dimension first. `products` are a block's multiply-adds in a step, before and after the
    softmax of its `scores`, counted as if they were of 16-bit values. The kernel has fewer `registers` than the one
    that it stands for, so it takes enough shared memory to fit as few blocks on an SM."""
    views, described = [], []
    for role in _ROLES:
        tile = tiles.get(role)
        unit = 2048 if role == "direct" else 16
        size = unit * ceil_div(tile.bytes, unit) if tile else 0
        if role in ("held", "left", "right", "added"):
            size = min(size, gpu.shared_bytes_per_block // 32 * 16)
        strides, period = [0] * len(grid), size * (tile.count if tile else 0)
        stride = period
        for dim in reversed(tile.dims if tile else ()):
            strides[dim], stride = stride, stride * grid[dim]
        views.append(replace(tile.tensor if tile else workspace(0, "uint8"), dtype="uint8").viewed(grid, strides))
        whole = views[-1].viewed([stride]) if size else None
        described.append([Pointer(whole, role != "result", role in ("added", "result")), size, period])
        shared_bytes = max(shared_bytes, 1024 + size if by_warpgroups and role != "result" else 0)
    places = workspace(0, "uint8").viewed(grid, [int(dim == causal_dim) for dim in range(len(grid))])

    threads = 32 * warps
    if registers:
        shared_bytes = max(shared_bytes, gpu.shared_bytes_per_block // (65536 // (registers * threads) + 1))
    per_round = 64 * 64 * 32 * (warps // 4) if by_warpgroups else 16 * 16 * 8 * 16 * warps
    by_warps = "warp_tiles_80" if gpu.capability >= 80 else "warp_tiles_75"
    module = _BY_WARPGROUPS[gpu.capability // 10] if by_warpgroups else by_warps
    return launch(f"{module}.{module.rstrip('_0123456789')}", views[0].count, threads + 128 * by_warpgroups,
                  Trips(steps, _LEAST_STEPS // 2, _LEAST_STEPS) if causal_dim is None else steps,
                  0 if causal_dim is None else grid[causal_dim], stages, [round(each / per_round) for each in products],
                  ceil_div(scores, 16 * threads), before.work, each_step.work, after.work, 0, described,
                  layout([*views, places], in_order=True),
                  shared_bytes=min(max(shared_bytes, 16 << 10), gpu.shared_bytes_per_block))
