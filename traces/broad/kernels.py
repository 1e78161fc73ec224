#!/usr/bin/env python3
"""The Triton kernels of this folder. Running this file rewrites their PTX and workloads, through ../triton."""

import runpy
from collections.abc import Callable
from pathlib import Path

import triton
import triton.language as tl

HERE = Path(__file__).resolve().parent


@triton.jit
def attend_latents(
    queries,
    latents,
    rotary,
    scales,
    pages,
    lengths,
    out,
    pitch,
    H: tl.constexpr,
    D: tl.constexpr,
    R: tl.constexpr,
    PAGE: tl.constexpr,
):
    sequence, slots, wide, narrow = tl.program_id(0), tl.arange(0, PAGE), tl.arange(0, D), tl.arange(0, R)
    heads, length = sequence * H + tl.arange(0, H)[:, None], tl.load(lengths + sequence)
    content, position = tl.load(queries + heads * (D + R) + wide), tl.load(queries + heads * (D + R) + D + narrow)
    peak, mass = tl.full((H,), float("-inf"), tl.float32), tl.zeros((H,), tl.float32)
    total = tl.zeros((H, D), tl.float32)
    for page in range(tl.cdiv(length, PAGE)):
        tokens = tl.load(pages + sequence * pitch + page) * PAGE + slots
        # One latent vector is both the key and the value of every head.
        latent = tl.load(latents + tokens[:, None] * D + wide).to(tl.float16)
        scale = tl.load(scales + tokens)[None, :]
        scores = tl.dot(content, latent.T) * scale + tl.dot(position, tl.load(rotary + tokens[:, None] * R + narrow).T)
        scores = tl.where(page * PAGE + slots[None, :] < length, scores, float("-inf"))
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights, fade = tl.exp2(scores - higher[:, None]), tl.exp2(peak - higher)
        total = tl.dot((weights * scale).to(tl.float16), latent, total * fade[:, None])
        peak, mass = higher, mass * fade + tl.sum(weights, 1)
    tl.store(out + heads * D + wide, total / mass[:, None])


@triton.jit
def gemv_active_inputs(x, weights, scales, y, width, threshold, GROUP: tl.constexpr, BN: tl.constexpr):
    columns, group = tl.program_id(0) * BN + tl.arange(0, BN), tl.program_id(1)
    sums = tl.zeros((BN,), tl.float32)
    for k in tl.range(GROUP, loop_unroll_factor=16):
        value = tl.load(x + group * GROUP + k).to(tl.float32)
        # Weights are stored by input, so those of a small one are never fetched.
        row = weights + (group * GROUP + k) * width + columns
        sums += value * tl.load(row, tl.abs(value) > threshold, 0, eviction_policy="evict_first").to(tl.float32)
    tl.atomic_add(y + columns, sums * tl.load(scales + group * width + columns), sem="relaxed")


@triton.jit
def load_complex(rows, at, D: tl.constexpr):
    return tl.load(rows + at).to(tl.float32), tl.load(rows + at + D).to(tl.float32)


@triton.jit
def score_triples(entities, phases, heads, relations, tails, losses, count, margin, D: tl.constexpr, T: tl.constexpr):
    triple, each = tl.program_id(0), tl.arange(0, D)
    real, imaginary = load_complex(entities, tl.load(heads + triple) * 2 * D + each, D)
    phase = tl.load(phases + tl.load(relations + triple) * D + each)
    cosine, sine = tl.cos(phase), tl.sin(phase)
    x, y = real * cosine - imaginary * sine, real * sine + imaginary * cosine
    mass, loss = 0.0, 0.0
    for first in range(0, count, T):
        candidates = triple * count + first + tl.arange(0, T)
        tail_x, tail_y = load_complex(entities, tl.load(tails + candidates)[:, None] * 2 * D + each, D)
        dx, dy = x[None, :] - tail_x, y[None, :] - tail_y
        # The likelier a false tail looks, the more it weighs. The margin bounds the exponent.
        odds = tl.exp(margin - tl.sum(tl.sqrt(dx * dx + dy * dy), 1))
        mass += tl.sum(odds, 0)
        loss += tl.sum(odds * tl.log(1 + odds), 0)
    tl.store(losses + triple, loss / mass)


@triton.jit
def load_three(at, C: tl.constexpr):
    return tl.load(at).to(tl.float32), tl.load(at + C).to(tl.float32), tl.load(at + 2 * C).to(tl.float32)


@triton.jit
def couple_features(features, degrees, senders, bonds, radial, out, pitch, C: tl.constexpr):
    atom, channels = tl.program_id(0), tl.arange(0, C)
    scalar, x = tl.zeros((C,), tl.float32), tl.zeros((C,), tl.float32)
    y, z = tl.zeros((C,), tl.float32), tl.zeros((C,), tl.float32)
    for edge in range(atom * pitch, atom * pitch + tl.load(degrees + atom)):
        # Senders are distances in the sorted order of atoms.
        source = features + (atom + tl.load(senders + edge)) * 4 * C + channels
        s = tl.load(source)
        vx, vy, vz = load_three(source + C, C)
        ux, uy, uz = load_three(bonds + 3 * edge, 1)
        inverse = tl.rsqrt(ux * ux + uy * uy + uz * uz)
        ux, uy, uz = ux * inverse, uy * inverse, uz * inverse
        # A weight for each way in which orders 0 and 1 couple to orders 0 and 1.
        paths = radial + edge * 5 * C + channels
        scalar += tl.load(paths) * s + tl.load(paths + C) * (ux * vx + uy * vy + uz * vz)
        along, same, crossed = load_three(paths + 2 * C, C)
        x += along * s * ux + same * vx + crossed * (vy * uz - vz * uy)
        y += along * s * uy + same * vy + crossed * (vz * ux - vx * uz)
        z += along * s * uz + same * vz + crossed * (vx * uy - vy * ux)
    own = out + atom * 4 * C + channels
    tl.store(own, scalar)
    tl.store(own + C, x)
    tl.store(own + 2 * C, y)
    tl.store(own + 3 * C, z)


@triton.jit
def channelise_band(samples, window, fourier, out, TAPS: tl.constexpr, N: tl.constexpr, FRAMES: tl.constexpr):
    frames, each = tl.program_id(0) * FRAMES + tl.arange(0, FRAMES)[:, None], tl.arange(0, N)
    i, q = tl.zeros((FRAMES, N), tl.float32), tl.zeros((FRAMES, N), tl.float32)
    for tap in range(TAPS):
        # A sample is two bytes.
        pair = tl.load(samples + (frames + tap) * N + each)
        weight = tl.load(tl.broadcast_to(window + tap * N + each[None, :], (FRAMES, N)))
        i, q = tl.fma(pair.to(tl.int8).to(tl.float32), weight, i), tl.fma((pair >> 8).to(tl.float32), weight, q)
    # With so few channels, a product on tensor cores beats a fast transform.
    square = fourier + each[:, None] * N + each
    cosines, sines, a, b = tl.load(square), tl.load(square + N * N), i.to(tl.float16), q.to(tl.float16)
    real, imaginary = tl.dot(b, sines, tl.dot(a, cosines)), tl.dot(-a, sines, tl.dot(b, cosines))
    tl.store(out + frames * 2 * N + tl.arange(0, 2 * N), tl.interleave(real, imaginary))


@triton.jit
def spectral_kurtosis(voltages, out, width, M: tl.constexpr, CHANNELS: tl.constexpr):
    channels, span = tl.program_id(0) * CHANNELS + tl.arange(0, CHANNELS), tl.program_id(1)
    sums, squares = tl.zeros((CHANNELS,), tl.float32), tl.zeros((CHANNELS,), tl.float32)
    for time in tl.range(M, loop_unroll_factor=8):
        pair = tl.load(voltages + (span * M + time) * width + channels)
        i, q = pair.to(tl.int8).to(tl.int32), (pair >> 8).to(tl.int32)
        power = (i * i + q * q).to(tl.float32)
        sums += power
        squares += power * power
    tl.store(out + span * width + channels, (M + 1) / (M - 1) * (M * squares / (sums * sums) - 1))


def write_workloads(workload: Callable[..., None], Buffer: type) -> None:
    unit, pairs = (-1, 1), (-32768, 32768)
    sequences, pitch, pages, page = 96, 12, 2048, 32
    workload(
        f"{HERE}/attend_latents",
        f"Latent attention over a paged cache of bytes: a decoding step of {sequences} sequences. "
        "The tolerance allows for ex2.approx and for weights rounded to f16.",
        attend_latents,
        [sequences],
        dict(
            queries=Buffer("f16", (sequences, 16, 576), (-0.25, 0.25)),
            latents=Buffer("s8", (pages, page, 512), (-127, 128), view="i8"),
            rotary=Buffer("f16", (pages, page, 64), unit),
            scales=Buffer("f32", (pages, page), (0.005, 0.01)),
            pages=Buffer("s32", (sequences, pitch), (0, pages)),
            lengths=Buffer("s32", (sequences,), (128, pitch * page + 1)),
            out=Buffer("f16", (sequences, 16, 512)),
            pitch=pitch,
        ),
        dict(out=(2e-3, 1e-3)),
        num_stages=2,
        H=16,
        D=512,
        R=64,
        PAGE=page,
    )
    inputs, width, group = 4096, 14336, 128
    workload(
        f"{HERE}/gemv_active_inputs",
        f"{width} x {inputs} weights in bytes, skipping the smaller half of the inputs. "
        "The tolerance allows for the order of the float atomics.",
        gemv_active_inputs,
        [width // 512, inputs // group],
        dict(
            x=Buffer("f16", (inputs,), unit),
            weights=Buffer("s8", (inputs, width), (-127, 128), view="i8"),
            scales=Buffer("f32", (inputs // group, width), (1e-4, 3e-4)),
            y=Buffer("f32", (width,)),
            width=width,
            threshold=0.5,
        ),
        dict(y=(1e-5, 5e-6)),
        GROUP=group,
        BN=512,
    )
    triples, count, entities, relations = 1024, 128, 120000, 240
    workload(
        f"{HERE}/score_triples",
        f"RotatE's loss over {count} false tails for each of {triples} facts in a knowledge graph. "
        "The tolerance allows for approximate roots, exp and division.",
        score_triples,
        [triples],
        dict(
            entities=Buffer("f16", (entities, 2, 128), (-0.1, 0.1)),
            phases=Buffer("f32", (relations, 128), (-3.14, 3.14)),
            heads=Buffer("s32", (triples,), (0, entities)),
            relations=Buffer("s32", (triples,), (0, relations)),
            tails=Buffer("s32", (triples, count), (0, entities)),
            losses=Buffer("f32", (triples,)),
            count=count,
            margin=12.0,
        ),
        dict(losses=(1e-4, 1e-5)),
        D=128,
        T=32,
    )
    atoms, pitch = 2560, 32
    workload(
        f"{HERE}/couple_features",
        f"The equivariant convolution of a learned potential: {atoms} atoms with 12 to {pitch} neighbours each. "
        "The tolerance allows for approximate roots and fused products.",
        couple_features,
        [atoms],
        dict(
            features=Buffer("f32", (atoms + 256, 4, 128), unit),
            degrees=Buffer("s32", (atoms,), (12, pitch + 1)),
            senders=Buffer("s32", (atoms, pitch), (1, 256)),
            bonds=Buffer("f32", (atoms, pitch, 3), (-3, 3)),
            radial=Buffer("f16", (atoms, pitch, 5, 128), unit),
            out=Buffer("f32", (atoms, 4, 128)),
            pitch=pitch,
        ),
        dict(out=(1e-5, 2e-5)),
        num_warps=2,
        C=128,
    )
    frames, taps = 65536, 8
    workload(
        f"{HERE}/channelise_band",
        "A polyphase filter bank splits 4M samples into 64 channels. The window and the Fourier matrix are random. "
        "The tolerance allows for one rounding to f16.",
        channelise_band,
        [frames // 64],
        dict(
            samples=Buffer("s16", (frames + taps, 64), pairs, view="i16"),
            window=Buffer("f32", (taps, 64), (-0.002, 0.002)),
            fourier=Buffer("f16", (2, 64, 64), unit),
            out=Buffer("f16", (frames, 64, 2)),
        ),
        dict(out=(1e-3, 1e-4)),
        TAPS=taps,
        N=64,
        FRAMES=64,
    )
    spans, width = 64, 4096
    workload(
        f"{HERE}/spectral_kurtosis",
        f"The statistic that shows radio interference, for {spans} spans of 128 samples in {width} channels. "
        "The tolerance allows for approximate division and fused products.",
        spectral_kurtosis,
        [width // 512, spans],
        dict(
            voltages=Buffer("s16", (spans, 128, width), pairs, view="i16"),
            out=Buffer("f32", (spans, width)),
            width=width,
        ),
        dict(out=(1e-5, 1e-5)),
        M=128,
        CHANNELS=512,
    )


if __name__ == "__main__":
    writer = runpy.run_path(str(HERE / "../triton/kernels.py"))
    triton.compiler.code_generator.get_jit_fn_file_line = writer["neutral_file_line"]
    write_workloads(writer["workload"], writer["Buffer"])
