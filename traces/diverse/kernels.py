#!/usr/bin/env python3
"""The Triton kernels of this folder. Running this file rewrites their PTX and workloads, through ../triton."""

import runpy
from pathlib import Path

import triton
import triton.language as tl

HERE = Path(__file__).resolve().parent


@triton.jit
def matmul_microscaled(x, w, exponents, y, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    tokens, outputs = tl.program_id(0) * BM + tl.arange(0, BM), tl.program_id(1) * BN + tl.arange(0, BN)
    left = w + outputs[:, None] * (k // 2) + tl.arange(0, BK // 2)[None, :]
    scales = exponents + outputs[:, None] * (k // 32) + tl.arange(0, BK // 32)[None, :]
    right = x + tokens[None, :] * k + tl.arange(0, BK)[:, None]
    # The weights are on the left, as only that operand can go from registers to the tensor cores.
    sums = tl.zeros((BN, BM), tl.float32)
    for _ in range(0, k, BK):
        sums = tl.dot_scaled(tl.load(left), tl.load(scales), "e2m1", tl.load(right), None, "bf16", sums)
        left, scales, right = left + BK // 2, scales + BK // 32, right + BK
    tl.store(y + tokens[None, :] * n + outputs[:, None], sums)


@triton.jit
def step_state_bytes(states, scales, decays, x, b, c, next_states, next_scales, y, ROWS: tl.constexpr, N: tl.constexpr):
    head = tl.program_id(1) * tl.num_programs(0) + tl.program_id(0)
    rows, columns = head * ROWS + tl.arange(0, ROWS), tl.program_id(1) * N + tl.arange(0, N)
    at = rows[:, None] * N + tl.arange(0, N)[None, :]
    fresh = tl.load(x + rows).to(tl.float32)[:, None] * tl.load(b + columns).to(tl.float32)[None, :]
    kept = tl.load(scales + rows) * tl.load(decays + head)
    state = tl.fma(tl.load(states + at).to(tl.float32), kept[:, None], fresh)
    tl.store(y + rows, tl.sum(state * tl.load(c + columns).to(tl.float32)[None, :], 1))
    peak = tl.maximum(tl.max(tl.abs(state), 1), 1e-8)
    # Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
    rounded = tl.fma(state, tl.div_rn(127.0, peak)[:, None], 12582912.0)
    tl.store(next_states + at, rounded.to(tl.int32, bitcast=True).to(tl.int8))
    tl.store(next_scales + rows, peak * (1 / 127))


@triton.jit
def pass_beliefs(
    costs, opposites, penalties, messages, out, labels, NODES: tl.constexpr, EDGES: tl.constexpr, L: tl.constexpr
):
    nodes, each = tl.program_id(0) * NODES + tl.arange(0, NODES), tl.arange(0, L)
    edges = nodes[:, None] * EDGES + tl.arange(0, EDGES)[None, :]
    incoming = tl.load(messages + tl.load(opposites + edges)[:, :, None] * L + each[None, None, :]).to(tl.int32)
    beliefs = tl.load(costs + nodes[:, None] * L + each[None, :]) + tl.sum(incoming, 1)
    others = beliefs[:, None, :] - incoming
    outgoing = tl.minimum(others - tl.min(others, 2, keep_dims=True), tl.load(penalties + edges)[:, :, None])
    tl.store(out + edges[:, :, None] * L + each[None, None, :], outgoing)
    tl.store(labels + nodes, tl.argmin(beliefs, 1))


@triton.jit
def build_normal_equations(
    counts, items, ratings, factors, matrices, sides, pitch, ridge, RANK: tl.constexpr, ITEMS: tl.constexpr
):
    user, rank = tl.program_id(0), tl.arange(0, RANK)
    count, gram, side = tl.load(counts + user), tl.zeros((RANK, RANK), tl.float32), tl.zeros((RANK,), tl.float32)
    for first in range(0, count, ITEMS):
        each = first + tl.arange(0, ITEMS)
        rated = tl.load(items + user * pitch + each, each < count, 0)
        rows = tl.load(factors + rated[:, None] * RANK + rank[None, :], each[:, None] < count, 0)
        gram = tl.dot(tl.trans(rows), rows, gram)
        side += tl.sum(rows * tl.load(ratings + user * pitch + each, each < count, 0)[:, None], 0)
    gram += tl.where(rank[:, None] == rank[None, :], ridge * count, 0)
    tl.store(matrices + (user * RANK + rank[:, None]) * RANK + rank[None, :], gram)
    tl.store(sides + user * RANK + rank, side)


@triton.jit
def describe_environments(
    places, counts, neighbours, out, total, cutoff, sharpness, ATOMS: tl.constexpr, SHELLS: tl.constexpr
):
    atoms, shells = tl.program_id(0) * ATOMS + tl.arange(0, ATOMS), tl.arange(0, SHELLS)
    count, radii = tl.load(counts + atoms), (shells + 0.5) * (cutoff / SHELLS)
    x, y, z = tl.load(places + 4 * atoms), tl.load(places + 4 * atoms + 1), tl.load(places + 4 * atoms + 2)
    sums = tl.zeros((SHELLS, ATOMS), tl.float32)
    for k in range(tl.max(count)):
        # Neighbours are distances in the sorted order of atoms. The fourth float of a place weighs its element.
        other = places + 4 * (atoms + tl.load(neighbours + k * total + atoms))
        dx, dy, dz = tl.load(other) - x, tl.load(other + 1) - y, tl.load(other + 2) - z
        distance = tl.sqrt(dx * dx + dy * dy + dz * dz)
        near = tl.minimum(distance / cutoff, 1)
        weight = tl.where(k < count, tl.load(other + 3) * (1 + near * near * (2 * near - 3)), 0)
        offsets = distance[None, :] - radii[:, None]
        sums += weight[None, :] * tl.exp2(-sharpness * offsets * offsets)
    tl.store(out + shells[:, None] * total + atoms[None, :], sums)


@triton.jit
def find_motifs(seeds, slopes, levels, inverse_norms, peaks, places, window, rows, LAGS: tl.constexpr):
    lags, first = tl.program_id(0) * LAGS + tl.arange(0, LAGS), tl.program_id(1) * rows
    at = tl.program_id(1) * tl.num_programs(0) * LAGS + lags
    covariance, best, place = tl.load(seeds + at), tl.full((LAGS,), -1, tl.float32), tl.zeros((LAGS,), tl.int32)
    for row in tl.range(first, first + rows, loop_unroll_factor=4):
        # Windows that overlap match trivially, so the lags start a window on.
        others = row + window + lags
        covariance = tl.fma(tl.load(slopes + row), tl.load(levels + others), covariance)
        covariance = tl.fma(tl.load(levels + row), tl.load(slopes + others), covariance)
        correlation = covariance * tl.load(inverse_norms + row) * tl.load(inverse_norms + others)
        best, place = tl.maximum(correlation, best), tl.where(correlation > best, row, place)
    tl.store(peaks + at, best)
    tl.store(places + at, place)


def write_workloads(workload, Buffer) -> None:
    unit = (-1, 1)
    m, n, k = 128, 8192, 2560
    workload(
        f"{HERE}/matmul_microscaled",
        f"bf16 by MXFP4 weights, {m} x {n} x {k}. The tolerance allows for one rounding to bf16.",
        matmul_microscaled,
        [m // 128, n // 64],
        dict(
            x=Buffer("bf16", (m, k), unit),
            w=Buffer("u8", (n, k // 2), (0, 256)),
            exponents=Buffer("u8", (n, k // 32), (119, 123)),
            y=Buffer("bf16", (m, n)),
            n=n,
            k=k,
        ),
        dict(y=(8e-3, 2e-4)),
        BM=128,
        BN=64,
        BK=128,
    )
    batch, heads, rows, n = 32, 80, 64, 128
    workload(
        f"{HERE}/step_state_bytes",
        f"A decoding step of a state-space layer whose state is kept in bytes: {batch} sequences of {heads} heads. "
        "The tolerance allows for products fused with sums.",
        step_state_bytes,
        [heads, batch],
        dict(
            states=Buffer("s8", (batch, heads, rows, n), (-127, 128), view="i8"),
            scales=Buffer("f32", (batch, heads, rows), (0.004, 0.016)),
            decays=Buffer("f32", (batch, heads), (0.8, 1)),
            x=Buffer("bf16", (batch, heads, rows), unit),
            b=Buffer("bf16", (batch, n), unit),
            c=Buffer("bf16", (batch, n), unit),
            next_states=Buffer("s8", (batch, heads, rows, n), view="i8"),
            next_scales=Buffer("f32", (batch, heads, rows)),
            y=Buffer("f32", (batch, heads, rows)),
        ),
        dict(next_states="exact", next_scales="exact", y=(1e-5, 2e-5)),
        ROWS=rows,
        N=n,
    )
    count = 196608
    workload(
        f"{HERE}/pass_beliefs",
        "A round of min-sum belief propagation in a Potts model: 192K nodes with 4 edges and 16 labels each.",
        pass_beliefs,
        [count // 32],
        dict(
            costs=Buffer("s16", (count, 16), (0, 1000), view="i16"),
            opposites=Buffer("s32", (count, 4), (0, count * 4)),
            penalties=Buffer("s32", (count, 4), (200, 800)),
            messages=Buffer("s16", (count, 4, 16), (0, 500), view="i16"),
            out=Buffer("s16", (count, 4, 16), view="i16"),
            labels=Buffer("u8", (count,)),
        ),
        dict(out="exact", labels="exact"),
        NODES=32,
        EDGES=4,
        L=16,
    )
    users, items, pitch = 2048, 65536, 256
    workload(
        f"{HERE}/build_normal_equations",
        f"Alternating least squares of rank 64: the systems of {users} users with 16 to {pitch} ratings each. "
        "The tolerance allows for the tensor cores' rounding.",
        build_normal_equations,
        [users],
        dict(
            counts=Buffer("s32", (users,), (16, pitch + 1)),
            items=Buffer("s32", (users, pitch), (0, items)),
            ratings=Buffer("f32", (users, pitch), (1, 5)),
            factors=Buffer("f16", (items, 64), (-0.5, 0.5)),
            matrices=Buffer("f32", (users, 64, 64)),
            sides=Buffer("f32", (users, 64)),
            pitch=pitch,
            ridge=0.05,
        ),
        dict(matrices=(1e-5, 5e-5), sides=(1e-5, 5e-5)),
        RANK=64,
        ITEMS=64,
    )
    total = 57344
    workload(
        f"{HERE}/describe_environments",
        "The radial symmetry functions of a learned potential, for 56K atoms with 24 to 40 neighbours each. "
        "The tolerance allows for approximate roots, division and exp2.",
        describe_environments,
        [total // 128],
        dict(
            places=Buffer("f32", (total + 512, 4), (1, 7)),
            counts=Buffer("s32", (total,), (24, 41)),
            neighbours=Buffer("s16", (40, total), (1, 512), view="i16"),
            out=Buffer("f32", (16, total)),
            total=total,
            cutoff=6.0,
            sharpness=8.0,
        ),
        dict(out=(2e-5, 2e-5)),
        ATOMS=128,
        SHELLS=16,
    )
    lags, bands, rows, window = 4096, 56, 128, 256
    length = bands * rows + window + lags
    workload(
        f"{HERE}/find_motifs",
        f"A matrix profile by diagonals: the best match at each of {lags} lags, in {bands} bands of {rows} windows. "
        "Each covariance is updated from the one before.",
        find_motifs,
        [lags // 512, bands],
        dict(
            seeds=Buffer("f32", (bands, lags), (-20, 20)),
            slopes=Buffer("f32", (length,), unit),
            levels=Buffer("f32", (length,), (-2, 2)),
            inverse_norms=Buffer("f32", (length,), (0.1, 0.11)),
            peaks=Buffer("f32", (bands, lags)),
            places=Buffer("s32", (bands, lags)),
            window=window,
            rows=rows,
        ),
        dict(peaks="exact", places="exact"),
        LAGS=512,
    )


if __name__ == "__main__":
    writer = runpy.run_path(str(HERE / "../triton/kernels.py"))
    triton.compiler.code_generator.get_jit_fn_file_line = writer["neutral_file_line"]
    write_workloads(writer["workload"], writer["Buffer"])
