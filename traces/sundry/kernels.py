#!/usr/bin/env python3
"""The Triton kernels of this folder. Running this file rewrites their PTX and workloads, through ../triton."""

import runpy
from pathlib import Path

import triton
import triton.language as tl

HERE = Path(__file__).resolve().parent


@triton.jit
def matmul_experts(
    x, x_scales, tokens, experts, w, w_scales, y, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr
):
    slots, columns = tl.program_id(1) * BM + tl.arange(0, BM), tl.program_id(0) * BN + tl.arange(0, BN)
    rows, outputs = tl.load(tokens + slots), tl.load(experts + tl.program_id(1)) * n + columns
    present, sums = rows >= 0, tl.zeros((BM, BN), tl.int32)
    for first in range(0, k, BK):
        depth = first + tl.arange(0, BK)
        left = tl.load(x + rows[:, None] * k + depth[None, :], present[:, None], 0)
        sums = tl.dot(left, tl.load(w + outputs[None, :] * k + depth[:, None]), sums, out_dtype=tl.int32)
    scales = tl.load(x_scales + rows, present, 0)[:, None] * tl.load(w_scales + outputs)[None, :]
    tl.store(y + slots[:, None] * n + columns[None, :], sums.to(tl.float32) * scales, present[:, None])


@triton.jit
def match_graphs(affinities, out, iterations, NODES: tl.constexpr):
    nodes = tl.arange(0, NODES)
    at = (tl.program_id(0) * NODES + nodes[:, None]) * NODES + nodes[None, :]
    scores = tl.load(affinities + at)
    plan = tl.exp(scores - tl.max(scores, 1, keep_dims=True))
    for _ in range(iterations):
        plan *= 1 / tl.sum(plan, 1, keep_dims=True)
        plan *= 1 / tl.sum(plan, 0, keep_dims=True)
    tl.store(out + at, plan)


@triton.jit
def convolve_voxels(features, neighbours, weights, out, count, VOXELS: tl.constexpr, C: tl.constexpr):
    voxels, channels = tl.program_id(0) * VOXELS + tl.arange(0, VOXELS), tl.arange(0, C)
    sums = tl.zeros((VOXELS, C), tl.float32)
    for tap in range(27):
        sources = tl.load(neighbours + tap * count + voxels)[:, None]
        inputs = tl.load(features + sources * C + channels[None, :], sources >= 0, 0)
        sums = tl.dot(inputs, tl.load(weights + (tap * C + channels[:, None]) * C + channels[None, :]), sums)
    tl.store(out + voxels[:, None] * C + channels[None, :], tl.maximum(sums, 0))


@triton.jit
def langevin_step(places, velocities, forces, masses, count, seed, step, damping, heat, ATOMS: tl.constexpr):
    atoms = tl.program_id(0) * ATOMS + tl.arange(0, ATOMS)
    inverse_mass, noise = 1 / tl.load(masses + atoms), tl.randn4x(seed, atoms)
    spread = tl.sqrt(heat * (1 - damping * damping) * inverse_mass)
    for axis in tl.static_range(3):
        at = axis * count + atoms
        kicked = tl.load(velocities + at) + step * inverse_mass * tl.load(forces + at)
        shaken = damping * kicked + spread * noise[axis]
        tl.store(places + at, tl.load(places + at) + 0.5 * step * (kicked + shaken))
        tl.store(velocities + at, shaken)


@triton.jit
def choose_servers(keys, servers, owners, count, KEYS: tl.constexpr):
    each = tl.program_id(0) * KEYS + tl.arange(0, KEYS)
    key, best, owner = tl.load(keys + each), tl.zeros((KEYS,), tl.uint64), tl.zeros((KEYS,), tl.int32)
    for server in range(count):
        mixed = key ^ tl.load(servers + server)
        mixed = (mixed ^ mixed >> 33) * 0xFF51AFD7ED558CCD
        mixed = (mixed ^ mixed >> 33) * 0xC4CEB9FE1A85EC53
        owner, best = tl.where(mixed > best, server, owner), tl.maximum(mixed, best)
    tl.store(owners + each, owner)


@triton.jit
def locate_points(xs, ys, sides, corners, hits, polygons, PITCH: tl.constexpr, POINTS: tl.constexpr):
    each = tl.program_id(0) * POINTS + tl.arange(0, POINTS)
    x, y, found = tl.load(xs + each), tl.load(ys + each), tl.zeros((POINTS,), tl.int32)
    for polygon in range(polygons):
        ring, count = corners + polygon * PITCH * 2, tl.load(sides + polygon)
        x0, y0, inside = tl.load(ring + 2 * count - 2), tl.load(ring + 2 * count - 1), tl.zeros((POINTS,), tl.int1)
        for corner in range(count):
            x1, y1 = tl.load(ring + 2 * corner), tl.load(ring + 2 * corner + 1)
            left = (x - x0) * (y1 - y0) < (y - y0) * (x1 - x0)
            inside ^= ((y0 > y) != (y1 > y)) & (left == (y1 > y0))
            x0, y0 = x1, y1
        found |= inside.to(tl.int32) << polygon
    tl.store(hits + each, found)


@triton.jit
def mel_spectrogram(
    sound, cosines, sines, filters, out, hop, FRAMES: tl.constexpr, SIZE: tl.constexpr, T: tl.constexpr
):
    frames, tile = tl.program_id(0) * FRAMES + tl.arange(0, FRAMES), tl.arange(0, T)
    bands = tl.zeros((FRAMES, T), tl.float32)
    for first_bin in range(0, SIZE // 2, T):
        real, imaginary = tl.zeros((FRAMES, T), tl.float32), tl.zeros((FRAMES, T), tl.float32)
        for first in range(0, SIZE, T):
            samples = tl.load(sound + frames[:, None] * hop + first + tile[None, :])
            basis = (first + tile[:, None]) * (SIZE // 2) + first_bin + tile[None, :]
            real = tl.dot(samples, tl.load(cosines + basis), real)
            imaginary = tl.dot(samples, tl.load(sines + basis), imaginary)
        power = (real * real + imaginary * imaginary).to(tl.float16)
        bands = tl.dot(power, tl.load(filters + (first_bin + tile[:, None]) * T + tile[None, :]), bands)
    tl.store(out + frames[:, None] * T + tile[None, :], tl.log(tl.maximum(bands, 1e-10)))


def write_workloads(workload, Buffer) -> None:
    unit, byte, scale = (-1, 1), (-127, 128), (0.004, 0.008)
    slots, tokens, n, k = 2048, 1024, 1536, 2048
    workload(
        f"{HERE}/matmul_experts",
        f"{slots} slots of tokens go to 16 experts of {n} x {k} bytes. A negative token is padding.",
        matmul_experts,
        [n // 128, slots // 64],
        dict(
            x=Buffer("s8", (tokens, k), byte, view="i8"),
            x_scales=Buffer("f32", (tokens,), scale),
            tokens=Buffer("s32", (slots,), (-128, tokens)),
            experts=Buffer("s32", (slots // 64,), (0, 16)),
            w=Buffer("s8", (16, n, k), byte, view="i8"),
            w_scales=Buffer("f32", (16, n), scale),
            y=Buffer("bf16", (slots, n)),
            n=n,
            k=k,
        ),
        dict(y="exact"),
        BM=64,
        BN=128,
        BK=128,
    )
    shape = 1024, 64, 64
    workload(
        f"{HERE}/match_graphs",
        "Sinkhorn's matching of 1024 graph pairs. The tolerance allows for approximate exp and division.",
        match_graphs,
        [1024],
        dict(affinities=Buffer("f32", shape, (-4, 4)), out=Buffer("f32", shape), iterations=8),
        dict(out=(1e-5, 0.0)),
        NODES=64,
    )
    count = 49152
    workload(
        f"{HERE}/convolve_voxels",
        "A sparse 3 x 3 x 3 convolution of 48K voxels. The tolerance allows for one rounding to f16.",
        convolve_voxels,
        [count // 128],
        dict(
            features=Buffer("f16", (count, 64), unit),
            neighbours=Buffer("s32", (27, count), (-2 * count, count)),
            weights=Buffer("f16", (27, 64, 64), (-0.1, 0.1)),
            out=Buffer("f16", (count, 64)),
            count=count,
        ),
        dict(out=(1e-3, 1e-4)),
        VOXELS=128,
        C=64,
    )
    count = 1 << 20
    workload(
        f"{HERE}/langevin_step",
        "Moves 1M atoms in a heat bath. The tolerance allows for approximate roots and division.",
        langevin_step,
        [count // 512],
        dict(
            places=Buffer("f32", (3, count), (0, 20)),
            velocities=Buffer("f32", (3, count), unit),
            forces=Buffer("f32", (3, count), (-500, 500)),
            masses=Buffer("f32", (count,), (1, 16)),
            count=count,
            seed=2025,
            step=0.002,
            damping=0.998,
            heat=2.494,
        ),
        dict(places=(1e-6, 1e-7), velocities=(1e-6, 1e-6)),
        ATOMS=512,
    )
    count, word = 393216, (0, 1 << 62)
    workload(
        f"{HERE}/choose_servers",
        "Rendezvous hashing: each of 384K keys goes to whichever of 32 servers hashes highest with it.",
        choose_servers,
        [count // 512],
        dict(
            keys=Buffer("u64", (count,), word, view="u64"),
            servers=Buffer("u64", (32,), word, view="u64"),
            owners=Buffer("s32", (count,)),
            count=32,
        ),
        dict(owners="exact"),
        KEYS=512,
    )
    count, extent = 163840, (0, 30000)
    workload(
        f"{HERE}/locate_points",
        "Which of 24 polygons hold each of 160K points, by counting the sides that a ray crosses.",
        locate_points,
        [count // 512],
        dict(
            xs=Buffer("s32", (count,), extent),
            ys=Buffer("s32", (count,), extent),
            sides=Buffer("s32", (24,), (3, 17)),
            corners=Buffer("s32", (24, 16, 2), extent),
            hits=Buffer("s32", (count,)),
            polygons=24,
        ),
        dict(hits="exact"),
        PITCH=16,
        POINTS=512,
    )
    frames, hop, size = 24576, 160, 512
    workload(
        f"{HERE}/mel_spectrogram",
        "64 bands of 24K frames, by Fourier matrices. The tolerance allows for powers rounded to f16.",
        mel_spectrogram,
        [frames // 64],
        dict(
            sound=Buffer("f16", (frames * hop + size,), unit),
            cosines=Buffer("f16", (size, size // 2), unit),
            sines=Buffer("f16", (size, size // 2), unit),
            filters=Buffer("f16", (size // 2, 64), (0, 0.1)),
            out=Buffer("f32", (frames, 64)),
            hop=hop,
        ),
        dict(out=(0.0, 2e-4)),
        FRAMES=64,
        SIZE=size,
        T=64,
    )


if __name__ == "__main__":
    writer = runpy.run_path(str(HERE / "../triton/kernels.py"))
    triton.compiler.code_generator.get_jit_fn_file_line = writer["neutral_file_line"]
    write_workloads(writer["workload"], writer["Buffer"])
