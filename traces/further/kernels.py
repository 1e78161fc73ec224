#!/usr/bin/env python3
"""The Triton kernels of this folder. Running this file rewrites their PTX and workloads, through ../triton."""

import runpy
from pathlib import Path

import triton
import triton.language as tl

HERE = Path(__file__).resolve().parent


@triton.jit
def matmul_scaled_blocks(a, b, a_scales, b_scales, c, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows, columns = tl.program_id(0) * BM + tl.arange(0, BM), tl.program_id(1) * BN + tl.arange(0, BN)
    sums, blocks = tl.zeros((BM, BN), tl.float32), k // BK
    for block in range(blocks):
        depth = block * BK + tl.arange(0, BK)
        left = tl.load(a + rows[:, None] * k + depth[None, :])
        right = tl.load(b + columns[None, :] * k + depth[:, None])
        scales = tl.load(a_scales + rows * blocks + block) * tl.load(b_scales + tl.program_id(1) * blocks + block)
        sums += tl.dot(left, right) * scales[:, None]
    tl.store(c + rows[:, None] * n + columns[None, :], sums)


@triton.jit
def attention_int8(q, k, v, q_scales, k_scales, out, length, BM: tl.constexpr, BN: tl.constexpr, D: tl.constexpr):
    start, depth = tl.program_id(1) * length, tl.arange(0, D)
    rows = start + tl.program_id(0) * BM + tl.arange(0, BM)
    queries, scale = tl.load(q + rows[:, None] * D + depth[None, :]), tl.load(q_scales + start // BM + tl.program_id(0))
    most, total = tl.full((BM,), float("-inf"), tl.float32), tl.zeros((BM,), tl.float32)
    sums = tl.zeros((BM, D), tl.float32)
    for first in range(start, start + length, BN):
        columns = first + tl.arange(0, BN)
        products = tl.dot(queries, tl.load(k + columns[None, :] * D + depth[:, None]))
        scores = products.to(tl.float32) * (scale * tl.load(k_scales + first // BN))
        raised = tl.maximum(most, tl.max(scores, 1))
        weights, decay = tl.exp2(scores - raised[:, None]), tl.exp2(most - raised)
        values = tl.load(v + columns[:, None] * D + depth[None, :])
        sums = tl.dot(weights.to(tl.float16), values, sums * decay[:, None])
        most, total = raised, total * decay + tl.sum(weights, 1)
    tl.store(out + rows[:, None] * D + depth[None, :], sums / total[:, None])


@triton.jit
def edge_softmax(degrees, sources, outgoing, incoming, out, NODES: tl.constexpr, PITCH: tl.constexpr, H: tl.constexpr):
    nodes = tl.program_id(0) * NODES + tl.arange(0, NODES)[:, None, None]
    slots, heads = tl.arange(0, PITCH)[None, :, None], tl.arange(0, H)[None, None, :]
    edges, present = nodes * PITCH + slots, slots < tl.load(degrees + nodes)
    scores = tl.load(outgoing + tl.load(sources + edges, present, 0) * H + heads, present, 0)
    scores += tl.load(incoming + nodes * H + heads)
    scores = tl.where(present, tl.maximum(scores, 0.2 * scores), float("-inf"))
    weights = tl.exp(scores - tl.max(scores, 1, keep_dims=True))
    tl.store(out + edges * H + heads, weights / tl.sum(weights, 1, keep_dims=True), present)


@triton.jit
def matmul_sparse_blocks(lengths, places, blocks, b, c, n, PITCH: tl.constexpr, SIDE: tl.constexpr, BN: tl.constexpr):
    row, side, columns = tl.program_id(1), tl.arange(0, SIDE), tl.program_id(0) * BN + tl.arange(0, BN)
    sums = tl.zeros((SIDE, BN), tl.float32)
    for block in range(row * PITCH, row * PITCH + tl.load(lengths + row)):
        left = tl.load(blocks + (block * SIDE + side[:, None]) * SIDE + side[None, :])
        depth = tl.load(places + block) * SIDE + side
        sums = tl.dot(left, tl.load(b + depth[:, None] * n + columns[None, :]), sums)
    tl.store(c + (row * SIDE + side[:, None]) * n + columns[None, :], sums)


@triton.jit
def structure_factors(places, charges, waves, out, atoms, ATOMS: tl.constexpr):
    wave = tl.program_id(0)
    real, imaginary = tl.zeros((ATOMS,), tl.float32), tl.zeros((ATOMS,), tl.float32)
    kx, ky, kz = tl.load(waves + 3 * wave), tl.load(waves + 3 * wave + 1), tl.load(waves + 3 * wave + 2)
    for first in range(0, atoms, ATOMS):
        each = first + tl.arange(0, ATOMS)
        x, y, z = tl.load(places + each), tl.load(places + atoms + each), tl.load(places + 2 * atoms + each)
        phases, charge = 6.2831853 * (kx * x + ky * y + kz * z), tl.load(charges + each)
        real += charge * tl.cos(phases)
        imaginary += charge * tl.sin(phases)
    tl.store(out + 2 * wave, tl.sum(real))
    tl.store(out + 2 * wave + 1, tl.sum(imaginary))


@triton.jit
def hash_grid_features(points, tables, out, count, SLOTS: tl.constexpr, POINTS: tl.constexpr):
    each, level, pair = tl.program_id(0) * POINTS + tl.arange(0, POINTS), tl.program_id(1), tl.arange(0, 2)[None, :]
    cells, sums = (16 << level).to(tl.float32), tl.zeros((POINTS, 2), tl.float32)
    x = tl.load(points + 3 * each) * cells
    y = tl.load(points + 3 * each + 1) * cells
    z = tl.load(points + 3 * each + 2) * cells
    for corner in tl.static_range(8):
        i, j, k = x.to(tl.uint32) + corner % 2, y.to(tl.uint32) + corner // 2 % 2, z.to(tl.uint32) + corner // 4
        slots = level * SLOTS + ((i ^ j * 2654435761 ^ k * 805459861) % SLOTS).to(tl.int32)
        weights = (1 - tl.abs(x - i)) * (1 - tl.abs(y - j)) * (1 - tl.abs(z - k))
        sums += weights[:, None] * tl.load(tables + 2 * slots[:, None] + pair).to(tl.float32)
    tl.store(out + 2 * (level * count + each[:, None]) + pair, sums)


@triton.jit
def detect_targets(power, hits, ranges, factor, GUARD: tl.constexpr, WINDOW: tl.constexpr, CELLS: tl.constexpr):
    cells, row = tl.program_id(0) * CELLS + tl.arange(0, CELLS), tl.program_id(1) * ranges
    nearer, farther = tl.zeros((CELLS,), tl.float32), tl.zeros((CELLS,), tl.float32)
    for gap in tl.static_range(GUARD + 1, GUARD + 1 + WINDOW):
        nearer += tl.load(power + row + cells - gap, cells >= gap, 0)
        farther += tl.load(power + row + cells + gap, cells + gap < ranges, 0)
    tl.store(hits + row + cells, tl.load(power + row + cells) > tl.maximum(nearer, farther) * (factor / WINDOW))


def write_workloads(workload, Buffer) -> None:
    unit = -1, 1
    m, n, k = 1024, 4096, 2048
    workload(
        f"{HERE}/matmul_scaled_blocks",
        f"fp8 scaled in blocks of 128, {m} x {n} x {k}. The tolerance allows for short fp8 sums.",
        matmul_scaled_blocks,
        [m // 64, n // 128],
        dict(
            a=Buffer("e4m3", (m, k), unit, view="fp8e4nv"),
            b=Buffer("e4m3", (n, k), unit, view="fp8e4nv"),
            a_scales=Buffer("f32", (m, k // 128), (0.1, 0.3)),
            b_scales=Buffer("f32", (n // 128, k // 128), (0.1, 0.3)),
            c=Buffer("bf16", (m, n)),
            n=n,
            k=k,
        ),
        dict(c=(8e-3, 5e-3)),
        BM=64,
        BN=128,
        BK=128,
    )
    shape, byte, scale = (24, 1024, 64), (-127, 128), (0.004, 0.008)
    workload(
        f"{HERE}/attention_int8",
        "24 heads over 1024 tokens, with queries and keys in bytes. The tolerance allows for ex2.approx.",
        attention_int8,
        [8, 24],
        dict(
            q=Buffer("s8", shape, byte, view="i8"),
            k=Buffer("s8", shape, byte, view="i8"),
            v=Buffer("f16", shape, unit),
            q_scales=Buffer("f32", (24, 8), scale),
            k_scales=Buffer("f32", (24, 16), scale),
            out=Buffer("f16", shape),
            length=1024,
        ),
        dict(out=(1e-3, 2e-4)),
        num_warps=8,
        BM=128,
        BN=64,
        D=64,
    )
    nodes = 65536
    workload(
        f"{HERE}/edge_softmax",
        "Graph attention's weights in 4 heads, for 64K nodes with up to 32 edges each.",
        edge_softmax,
        [nodes // 8],
        dict(
            degrees=Buffer("s32", (nodes,), (1, 33)),
            sources=Buffer("s32", (nodes, 32), (0, nodes)),
            outgoing=Buffer("f32", (nodes, 4), (-2, 2)),
            incoming=Buffer("f32", (nodes, 4), (-2, 2)),
            out=Buffer("f32", (nodes, 32, 4)),
        ),
        dict(out=(1e-5, 0.0)),
        NODES=8,
        PITCH=32,
        H=4,
    )
    m, n, k = 4096, 1536, 4096
    workload(
        f"{HERE}/matmul_sparse_blocks",
        f"{m} x {n} x {k}, where each row of 64 x 64 blocks on the left has only 4 to 16.",
        matmul_sparse_blocks,
        [n // 128, m // 64],
        dict(
            lengths=Buffer("s32", (m // 64,), (4, 17)),
            places=Buffer("s32", (m // 64, 16), (0, k // 64)),
            blocks=Buffer("f16", (m // 64, 16, 64, 64), unit),
            b=Buffer("f16", (k, n), unit),
            c=Buffer("f16", (m, n)),
            n=n,
        ),
        dict(c=(1e-3, 1e-3)),
        PITCH=16,
        SIDE=64,
        BN=128,
    )
    atoms, waves = 3072, 2048
    workload(
        f"{HERE}/structure_factors",
        f"Ewald sums of {atoms} charges for {waves} waves. The tolerance allows for rounding in the phases.",
        structure_factors,
        [waves],
        dict(
            places=Buffer("f32", (3, atoms), (0, 1)),
            charges=Buffer("f32", (atoms,), unit),
            waves=Buffer("s32", (waves, 3), (-8, 9)),
            out=Buffer("f32", (waves, 2)),
            atoms=atoms,
        ),
        dict(out=(1e-5, 1e-3)),
        ATOMS=256,
    )
    count, slots = 98304, 1 << 19
    workload(
        f"{HERE}/hash_grid_features",
        "Interpolates 96K points in 8 hashed grids, each twice as fine as the last.",
        hash_grid_features,
        [count // 256, 8],
        dict(
            points=Buffer("f32", (count, 3), (0, 1)),
            tables=Buffer("f16", (8, slots, 2), unit),
            out=Buffer("f16", (8, count, 2)),
            count=count,
        ),
        dict(out=(1e-3, 1e-6)),
        SLOTS=slots,
        POINTS=256,
    )
    shape = 1024, 4096
    workload(
        f"{HERE}/detect_targets",
        "Radar detection at a constant false-alarm rate, in 1024 rows of 4096 ranges.",
        detect_targets,
        [8, 1024],
        dict(power=Buffer("f32", shape, (0, 1)), hits=Buffer("s8", shape, view="i8"), ranges=4096, factor=1.9),
        dict(hits="exact"),
        GUARD=2,
        WINDOW=8,
        CELLS=512,
    )


if __name__ == "__main__":
    writer = runpy.run_path(str(HERE / "../triton/kernels.py"))
    triton.compiler.code_generator.get_jit_fn_file_line = writer["neutral_file_line"]
    write_workloads(writer["workload"], writer["Buffer"])
