#!/usr/bin/env python3
"""The Triton kernels of this folder. Running this file rewrites their PTX and workloads, through ../triton."""

import runpy
from pathlib import Path

import triton
import triton.language as tl

HERE = Path(__file__).resolve().parent


@triton.jit
def matmul_two_bits(x, w, scales, y, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows, columns = tl.program_id(1) * BM + tl.arange(0, BM), tl.program_id(0) * BN + tl.arange(0, BN)
    sums = tl.zeros((BM, BN), tl.int32)
    for first in range(0, k // 4, BK):
        depth = first + tl.arange(0, BK)
        packed = tl.load(w + columns[None, :] * (k // 4) + depth[:, None])
        for part in tl.static_range(4):
            left = tl.load(x + rows[:, None] * k + part * (k // 4) + depth[None, :])
            sums = tl.dot(left, (packed >> 2 * part & 3).to(tl.int8) - 1, sums, out_dtype=tl.int32)
    tl.store(y + rows[:, None] * n + columns[None, :], sums.to(tl.float32) * tl.load(scales + rows)[:, None])


@triton.jit
def relax_through_pivots(distances, to_pivots, from_pivots, n, pivots, T: tl.constexpr):
    rows, columns = tl.program_id(1) * T + tl.arange(0, T), tl.program_id(0) * T + tl.arange(0, T)
    tile = distances + rows[:, None] * n + columns[None, :]
    best = tl.load(tile)
    for pivot in range(pivots):
        there, onward = tl.load(to_pivots + pivot * n + rows), tl.load(from_pivots + pivot * n + columns)
        best = tl.minimum(best, there[:, None] + onward[None, :])
    tl.store(tile, best)


@triton.jit
def sample_block_products(a, b, places, out, k, T: tl.constexpr, BK: tl.constexpr):
    block, tile = tl.program_id(0), tl.arange(0, T)
    rows, columns = tl.load(places + 2 * block) * T + tile, tl.load(places + 2 * block + 1) * T + tile
    sums = tl.zeros((T, T), tl.float32)
    for first in range(0, k, BK):
        depth = first + tl.arange(0, BK)
        left = tl.load(a + rows[:, None] * k + depth[None, :])
        sums = tl.dot(left, tl.load(b + columns[None, :] * k + depth[:, None]), sums)
    tl.store(out + (block * T + tile[:, None]) * T + tile[None, :], sums)


@triton.jit
def align_frames(frames, reference, masses, covariances, count, ATOMS: tl.constexpr):
    frame, atoms = tl.program_id(0), tl.arange(0, ATOMS)
    present = atoms < count
    mass = tl.load(masses + atoms, present, 0)
    total = tl.sum(mass)
    for i in tl.static_range(3):
        place = tl.load(frames + (3 * frame + i) * count + atoms, present, 0)
        weighted = mass * (place - tl.sum(mass * place) / total) / total
        for j in tl.static_range(3):
            target = tl.load(reference + j * count + atoms, present, 0)
            tl.store(covariances + 9 * frame + 3 * i + j, tl.sum(weighted * target))


@triton.jit
def hash_by_planes(vectors, planes, codes, width, ROWS: tl.constexpr, TABLES: tl.constexpr, BK: tl.constexpr):
    rows, bits = tl.program_id(0) * ROWS + tl.arange(0, ROWS), tl.arange(0, TABLES * 8)
    sides = tl.zeros((ROWS, TABLES * 8), tl.int32)
    for first in range(0, width, BK):
        depth = first + tl.arange(0, BK)
        left = tl.load(vectors + rows[:, None] * width + depth[None, :])
        sides = tl.dot(left, tl.load(planes + bits[None, :] * width + depth[:, None]), sides, out_dtype=tl.int32)
    # A second product packs each table's eight signs into a byte.
    tables = tl.arange(0, TABLES)[None, :]
    places = tl.where(bits[:, None] // 8 == tables, 1 << bits[:, None] % 8, 0).to(tl.int8)
    packed = tl.dot((sides > 0).to(tl.int8), places, out_dtype=tl.int32)
    tl.store(codes + rows[:, None] * TABLES + tables, packed & 255)


@triton.jit
def rerank_passages(query, tokens, candidates, lengths, scores, PITCH: tl.constexpr, Q: tl.constexpr, D: tl.constexpr):
    passage, dims = tl.load(candidates + tl.program_id(0)), tl.arange(0, D)
    words, length = tl.load(query + tl.arange(0, Q)[None, :] * D + dims[:, None]), tl.load(lengths + passage)
    best = tl.full((64, Q), float("-inf"), tl.float32)
    for first in range(0, length, 64):
        at = first + tl.arange(0, 64)[:, None]
        matches = tl.dot(tl.load(tokens + (passage * PITCH + at) * D + dims[None, :], at < length, 0), words)
        best = tl.maximum(best, tl.where(at < length, matches, float("-inf")))
    tl.store(scores + tl.program_id(0), tl.sum(tl.sum(tl.max(best, 0, keep_dims=True), 1), 0))


@triton.jit
def uneven_periodogram(times, values, powers, count, spacing, TONES: tl.constexpr):
    star, tones = tl.program_id(1), tl.program_id(0) * TONES + tl.arange(0, TONES)
    real, imaginary = tl.zeros((TONES,), tl.float32), tl.zeros((TONES,), tl.float32)
    for sample in range(count):
        at = star * count + sample
        phase, value = (tones + 1) * spacing * tl.load(times + at), tl.load(values + at)
        real += value * tl.cos(phase)
        imaginary += value * tl.sin(phase)
    tl.store(powers + star * tl.num_programs(0) * TONES + tones, (real * real + imaginary * imaginary) / count)


def write_workloads(workload, Buffer) -> None:
    unit, byte = (-1, 1), (-127, 128)
    m, n, k = 512, 4096, 4096
    workload(
        f"{HERE}/matmul_two_bits",
        f"{m} tokens of bytes times {n} x {k} weights, packed four to a byte.",
        matmul_two_bits,
        [n // 64, m // 128],
        dict(
            x=Buffer("s8", (m, k), byte, view="i8"),
            w=Buffer("u8", (n, k // 4), (0, 256), view="u8"),
            scales=Buffer("f32", (m,), (0.004, 0.008)),
            y=Buffer("bf16", (m, n)),
            n=n,
            k=k,
        ),
        dict(y="exact"),
        BM=128,
        BN=64,
        BK=64,
    )
    n, pivots = 2048, 64
    workload(
        f"{HERE}/relax_through_pivots",
        f"The main phase of blocked Floyd-Warshall: {n} nodes and {pivots} pivots.",
        relax_through_pivots,
        [n // 64, n // 64],
        dict(
            distances=Buffer("s32", (n, n), (1, 400)),
            to_pivots=Buffer("s32", (pivots, n), (1, 1000)),
            from_pivots=Buffer("s32", (pivots, n), (1, 1000)),
            n=n,
            pivots=pivots,
        ),
        dict(distances="exact"),
        T=64,
    )
    blocks, n, k = 4096, 8192, 256
    workload(
        f"{HERE}/sample_block_products",
        f"{blocks} blocks of a matrix product. The tolerance allows for one rounding to f16.",
        sample_block_products,
        [blocks],
        dict(
            a=Buffer("f16", (n, k), unit),
            b=Buffer("f16", (n, k), unit),
            places=Buffer("s32", (blocks, 2), (0, n // 32)),
            out=Buffer("f16", (blocks, 32, 32)),
            k=k,
        ),
        dict(out=(1e-3, 1e-4)),
        T=32,
        BK=64,
    )
    frames, count = 2560, 1840
    workload(
        f"{HERE}/align_frames",
        f"Kabsch's covariances for {frames} frames. The tolerance allows for approximate division.",
        align_frames,
        [frames],
        dict(
            frames=Buffer("f32", (frames, 3, count), (0, 6)),
            reference=Buffer("f32", (3, count), (-3, 3)),
            masses=Buffer("f32", (count,), (1, 16)),
            covariances=Buffer("f32", (frames, 9)),
            count=count,
        ),
        dict(covariances=(1e-5, 2e-6)),
        ATOMS=2048,
    )
    count, width = 98304, 512
    workload(
        f"{HERE}/hash_by_planes",
        "Locality-sensitive hashing: 16 codes of 8 bits for each of 96K vectors of bytes.",
        hash_by_planes,
        [count // 64],
        dict(
            vectors=Buffer("s8", (count, width), byte, view="i8"),
            planes=Buffer("s8", (128, width), byte, view="i8"),
            codes=Buffer("s32", (count, 16)),
            width=width,
        ),
        dict(codes="exact"),
        ROWS=64,
        TABLES=16,
        BK=128,
    )
    passages, candidates = 1792, 2048
    workload(
        f"{HERE}/rerank_passages",
        "Sums each query word's best match in a passage. The tolerance allows for the order of the sums.",
        rerank_passages,
        [candidates],
        dict(
            query=Buffer("f16", (32, 128), unit),
            tokens=Buffer("f16", (passages, 180, 128), unit),
            candidates=Buffer("s32", (candidates,), (0, passages)),
            lengths=Buffer("s32", (passages,), (30, 181)),
            scores=Buffer("f32", (candidates,)),
        ),
        dict(scores=(1e-5, 0.0)),
        PITCH=180,
        Q=32,
        D=128,
    )
    stars, count, tones = 96, 128, 512
    workload(
        f"{HERE}/uneven_periodogram",
        f"Spectra of {stars} unevenly sampled stars. The tolerance allows for approximate division and sines.",
        uneven_periodogram,
        [tones // 128, stars],
        dict(
            times=Buffer("f32", (stars, count), (0, 90)),
            values=Buffer("f32", (stars, count), unit),
            powers=Buffer("f32", (stars, tones)),
            count=count,
            spacing=0.01,
        ),
        dict(powers=(1e-5, 1e-5)),
        TONES=128,
    )


if __name__ == "__main__":
    writer = runpy.run_path(str(HERE / "../triton/kernels.py"))
    triton.compiler.code_generator.get_jit_fn_file_line = writer["neutral_file_line"]
    write_workloads(writer["workload"], writer["Buffer"])
