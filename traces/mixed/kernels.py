#!/usr/bin/env python3
"""The Triton kernels of this folder. Running this file rewrites their PTX and workloads, through ../triton."""

import runpy
from pathlib import Path

import triton
import triton.language as tl

HERE = Path(__file__).resolve().parent


@triton.jit
def apply_adapters(x, choices, down, up, scales, y, width, BM: tl.constexpr, RANK: tl.constexpr, BK: tl.constexpr):
    tokens, rank, each = tl.program_id(0) * BM + tl.arange(0, BM), tl.arange(0, RANK), tl.arange(0, BK)
    adapter, hidden = tl.load(choices + tl.program_id(0)), tl.zeros((BM, RANK), tl.float32)
    for first in range(0, width, BK):
        weights = tl.load(down + (adapter * RANK + rank[None, :]) * width + first + each[:, None])
        hidden = tl.dot(tl.load(x + tokens[:, None] * width + first + each[None, :]), weights.to(tl.float16), hidden)
    # One scale for each rank serves both factors.
    scaled = (hidden * tl.load(scales + adapter * RANK + rank)[None, :]).to(tl.float16)
    for first in range(0, width, BK):
        weights = tl.load(up + (adapter * width + first + each[None, :]) * RANK + rank[:, None])
        out = y + tokens[:, None] * width + first + each[None, :]
        tl.store(out, tl.load(out) + tl.dot(scaled, weights.to(tl.float16)))


@triton.jit
def load_points(places, nodes):
    return tl.split(tl.load(places + 2 * nodes[:, :, None] + tl.arange(0, 2)[None, None, :]))


@triton.jit
def lay_out_graph(places, targets, weights, out, total, seed, rate, NODES: tl.constexpr, EDGES: tl.constexpr):
    nodes = tl.program_id(0) * NODES + tl.arange(0, NODES)
    edges = nodes[:, None] * EDGES + tl.arange(0, EDGES)[None, :]
    x, y = tl.load(places + 2 * nodes), tl.load(places + 2 * nodes + 1)
    near_x, near_y = load_points(places, tl.load(targets + edges))
    dx, dy = near_x - x[:, None], near_y - y[:, None]
    pull = 2 * tl.load(weights + edges) / (1 + dx * dx + dy * dy)
    move_x, move_y = tl.sum(pull * dx, 1), tl.sum(pull * dy, 1)
    # Eight random nodes stand for all those that are not neighbours.
    draws = tl.randint4x(seed, 2 * nodes[:, None] + tl.arange(0, 2)[None, :])
    for k in tl.static_range(4):
        far_x, far_y = load_points(places, tl.umulhi(draws[k].to(tl.uint32), total.to(tl.uint32)))
        ex, ey = x[:, None] - far_x, y[:, None] - far_y
        squared = ex * ex + ey * ey
        push = 2 / ((0.001 + squared) * (1 + squared))
        move_x += tl.sum(tl.clamp(push * ex, -4, 4), 1)
        move_y += tl.sum(tl.clamp(push * ey, -4, 4), 1)
    tl.store(out + 2 * nodes[:, None] + tl.arange(0, 2)[None, :], tl.join(x + rate * move_x, y + rate * move_y))


@triton.jit
def extend_fronts(members, updates, fronts, SIDE: tl.constexpr, CHILDREN: tl.constexpr):
    parent, each = tl.program_id(0), tl.arange(0, SIDE)
    at, lower = fronts + (parent * SIDE + each[:, None]) * SIDE + each[None, :], each[:, None] >= each[None, :]
    front = tl.load(at, lower, 0)
    for k in tl.static_range(CHILDREN):
        # A child's unknowns keep their order in the parent, so counting them gives their places, and no atomics.
        child = parent * CHILDREN + k
        present = tl.load(members + child * SIDE + each) != 0
        places = tl.cumsum(present.to(tl.int32), 0) - 1
        both = lower & present[:, None] & present[None, :]
        front += tl.load(updates + (child * SIDE + places[:, None]) * SIDE + places[None, :], both, 0)
    tl.store(at, front, lower)


@triton.jit
def load_vectors(rows, at, total):
    return tl.load(rows + at), tl.load(rows + total + at), tl.load(rows + 2 * total + at)


@triton.jit
def load_directions(rows, at, total):
    x, y, z = load_vectors(rows, at, total)
    inverse = tl.rsqrt(x * x + y * y + z * z)
    return x * inverse, y * inverse, z * inverse


@triton.jit
def anisotropy(chi, plus, minus, twist):
    return 1 - 0.5 * chi * (plus / (1 + chi * twist) + minus / (1 - chi * twist))


@triton.jit
def ellipsoid_energies(places, axes, counts, partners, energies, total, pitch, shape, depth, SIZE: tl.constexpr):
    cluster, each = tl.program_id(0), tl.arange(0, SIZE)
    own = cluster * SIZE + each
    x, y, z = load_vectors(places, own[:, None], total)
    ux, uy, uz = load_directions(axes, own[:, None], total)
    sums = tl.zeros((SIZE, SIZE), tl.float32)
    for k in range(tl.load(counts + cluster)):
        # Partners are distances in the sorted order of clusters.
        others = (own + tl.load(partners + cluster * pitch + k) * SIZE)[None, :]
        px, py, pz = load_vectors(places, others, total)
        vx, vy, vz = load_directions(axes, others, total)
        dx, dy, dz = px - x, py - y, pz - z
        squared = dx * dx + dy * dy + dz * dz
        inverse, twist = tl.rsqrt(squared), ux * vx + uy * vy + uz * vz
        a, b = (ux * dx + uy * dy + uz * dz) * inverse, (vx * dx + vy * dy + vz * dz) * inverse
        plus, minus = (a + b) * (a + b), (a - b) * (a - b)
        contact, well = tl.rsqrt(anisotropy(shape, plus, minus, twist)), anisotropy(depth, plus, minus, twist)
        # The core is capped, so that ellipsoids that start out overlapping do not blow up.
        ratio = 1 / tl.maximum(squared * inverse - contact + 1, 0.9)
        sixth = (ratio * ratio * ratio) * (ratio * ratio * ratio)
        sums += 4 * well * well * tl.rsqrt(1 - shape * shape * twist * twist) * sixth * (sixth - 1)
    tl.store(energies + own, tl.sum(sums, 1))


@triton.jit
def sketch_gradients(gradients, salts, sketch, ROWS: tl.constexpr, BITS: tl.constexpr, VALUES: tl.constexpr):
    each = tl.program_id(0) * VALUES + tl.arange(0, VALUES)
    values = tl.load(gradients + each).to(tl.float32)
    for row in tl.static_range(ROWS):
        mixed = (each.to(tl.uint32) ^ tl.load(salts + row).to(tl.uint32)) * 0x2C1B3C6D
        mixed = (mixed ^ (mixed >> 15)) * 0x297A2D39
        signed = tl.where((mixed >> (31 - BITS)) & 1 == 0, values, -values)
        tl.atomic_add(sketch + (row << BITS) + (mixed >> (32 - BITS)), signed, sem="relaxed")


@triton.jit
def predistort_samples(samples, terms, out, length, TAPS: tl.constexpr, ORDERS: tl.constexpr, TIMES: tl.constexpr):
    antenna, times = tl.program_id(1), tl.program_id(0) * TIMES + tl.arange(0, TIMES)
    real, imaginary = tl.zeros((TIMES,), tl.float32), tl.zeros((TIMES,), tl.float32)
    for tap in tl.static_range(TAPS):
        # A word holds a sample's two parts, of 16 bits each.
        word = tl.load(samples + antenna * length + times - tap, times >= tap, 0)
        i, q = word.to(tl.int16).to(tl.float32) * (1 / 32768), (word >> 16).to(tl.float32) * (1 / 32768)
        power, own = i * i + q * q, terms + (antenna * TAPS + tap) * ORDERS * 2
        gain_i, gain_q = tl.load(own), tl.load(own + 1)
        for order in tl.static_range(1, ORDERS):
            gain_i, gain_q = gain_i * power + tl.load(own + 2 * order), gain_q * power + tl.load(own + 2 * order + 1)
        real += gain_i * i - gain_q * q
        imaginary += gain_i * q + gain_q * i
    tl.store(out + 2 * (antenna * length + times[:, None]) + tl.arange(0, 2)[None, :], tl.join(real, imaginary))


def write_workloads(workload, Buffer) -> None:
    unit = (-1, 1)
    tokens, width, adapters, rank = 4096, 2048, 48, 32
    workload(
        f"{HERE}/apply_adapters",
        f"Adds one of {adapters} low-rank adapters, kept in bytes, to each 16 of {tokens} tokens. "
        "The tolerance allows for two roundings to f16.",
        apply_adapters,
        [tokens // 16],
        dict(
            x=Buffer("f16", (tokens, width), unit),
            choices=Buffer("s32", (tokens // 16,), (0, adapters)),
            down=Buffer("s8", (adapters, rank, width), (-127, 128), view="i8"),
            up=Buffer("s8", (adapters, width, rank), (-127, 128), view="i8"),
            scales=Buffer("f32", (adapters, rank), (2e-7, 6e-7)),
            y=Buffer("f16", (tokens, width), unit),
            width=width,
        ),
        dict(y=(2e-3, 1e-3)),
        BM=16,
        RANK=rank,
        BK=128,
    )
    total = 327680
    workload(
        f"{HERE}/lay_out_graph",
        "A step of a layout in the plane, where edges pull and random nodes push: 320K nodes with 16 edges each. "
        "The tolerance allows for approximate division.",
        lay_out_graph,
        [total // 64],
        dict(
            places=Buffer("f32", (total, 2), (-10, 10)),
            targets=Buffer("s32", (total, 16), (0, total)),
            weights=Buffer("f32", (total, 16), (0.1, 1)),
            out=Buffer("f32", (total, 2)),
            total=total,
            seed=1907,
            rate=0.25,
        ),
        dict(out=(1e-5, 1e-5)),
        NODES=64,
        EDGES=16,
    )
    parents = 1536
    workload(
        f"{HERE}/extend_fronts",
        f"The assembly of a multifrontal factorisation: {parents} fronts of 64 unknowns each add two children's "
        "updates, of about 48.",
        extend_fronts,
        [parents],
        dict(
            members=Buffer("u8", (parents, 2, 64), (0, 4)),
            updates=Buffer("f64", (parents, 2, 64, 64), unit, view="fp64"),
            fronts=Buffer("f64", (parents, 64, 64), unit, view="fp64"),
        ),
        dict(fronts="exact"),
        num_warps=8,
        SIDE=64,
        CHILDREN=2,
    )
    clusters, pitch = 512, 8
    total = (clusters + 32) * 32
    workload(
        f"{HERE}/ellipsoid_energies",
        f"Gay-Berne energies in a liquid crystal: {clusters} clusters of 32 ellipsoids, with 4 to {pitch} partners "
        "each. The tolerance allows for approximate roots and division.",
        ellipsoid_energies,
        [clusters],
        dict(
            places=Buffer("f32", (3, total), (0, 10)),
            axes=Buffer("f32", (3, total), unit),
            counts=Buffer("s32", (clusters,), (4, pitch + 1)),
            partners=Buffer("s32", (clusters, pitch), (1, 33)),
            energies=Buffer("f32", (clusters, 32)),
            total=total,
            pitch=pitch,
            shape=0.8,
            depth=0.38,
        ),
        dict(energies=(1e-4, 1e-3)),
        SIZE=32,
    )
    count = 2097152
    workload(
        f"{HERE}/sketch_gradients",
        "A count sketch of 2M gradients, in 5 rows of 128K. The tolerance allows for the order of the float atomics.",
        sketch_gradients,
        [count // 1024],
        dict(
            gradients=Buffer("bf16", (count,), unit),
            salts=Buffer("s32", (5,), (0, 2**31 - 1)),
            sketch=Buffer("f32", (5, 1 << 17)),
        ),
        dict(sketch=(1e-5, 1e-5)),
        ROWS=5,
        BITS=17,
        VALUES=1024,
    )
    antennas, length = 32, 61440
    workload(
        f"{HERE}/predistort_samples",
        f"A memory polynomial undoes the distortion of {antennas} amplifiers, over 60K samples each. "
        "The tolerance allows for products fused with sums.",
        predistort_samples,
        [length // 1024, antennas],
        dict(
            samples=Buffer("s32", (antennas, length), (-(2**31), 2**31 - 1)),
            terms=Buffer("f32", (antennas, 5, 4, 2), (-0.1, 0.1)),
            out=Buffer("f32", (antennas, length, 2)),
            length=length,
        ),
        dict(out=(1e-5, 5e-6)),
        TAPS=5,
        ORDERS=4,
        TIMES=1024,
    )


if __name__ == "__main__":
    writer = runpy.run_path(str(HERE / "../triton/kernels.py"))
    triton.compiler.code_generator.get_jit_fn_file_line = writer["neutral_file_line"]
    write_workloads(writer["workload"], writer["Buffer"])
