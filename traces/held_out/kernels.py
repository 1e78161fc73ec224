#!/usr/bin/env python3
"""The Triton kernels of this folder. Running this file rewrites their PTX and workloads, through ../triton."""

import runpy
from collections.abc import Callable
from pathlib import Path

import triton
import triton.language as tl

HERE = Path(__file__).resolve().parent


@triton.jit
def normalise_groups(x, gains, biases, out, GROUPS: tl.constexpr, CHANNELS: tl.constexpr, PIXELS: tl.constexpr):
    group = tl.program_id(0)
    plane = group * CHANNELS * PIXELS + tl.arange(0, PIXELS)
    sums, squares = tl.zeros((PIXELS,), tl.float32), tl.zeros((PIXELS,), tl.float32)
    for channel in range(CHANNELS):
        value = tl.load(x + plane + channel * PIXELS).to(tl.float32)
        sums += value
        squares += value * value
    mean = tl.sum(sums, 0) / (CHANNELS * PIXELS)
    inverse = tl.rsqrt(tl.sum(squares, 0) / (CHANNELS * PIXELS) - mean * mean + 1e-5)
    for channel in range(CHANNELS):
        own = group % GROUPS * CHANNELS + channel
        value = tl.load(x + plane + channel * PIXELS).to(tl.float32)
        value = (value - mean) * inverse * tl.load(gains + own) + tl.load(biases + own)
        tl.store(out + plane + channel * PIXELS, value * tl.sigmoid(value))


@triton.jit
def attention_key_gradients(
    queries,
    keys,
    values,
    upstream,
    log_masses,
    deltas,
    key_gradients,
    value_gradients,
    length,
    scale,
    D: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
):
    first, head, each = tl.program_id(0) * BN, tl.program_id(1), tl.arange(0, D)
    columns = first + tl.arange(0, BN)
    own = (head * length + columns[:, None]) * D + each
    key, value = tl.load(keys + own), tl.load(values + own)
    key_sum, value_sum = tl.zeros((BN, D), tl.float32), tl.zeros((BN, D), tl.float32)
    for start in range(first, length, BM):
        rows = start + tl.arange(0, BM)
        tokens = head * length + rows
        query, gradient = tl.load(queries + tokens[:, None] * D + each), tl.load(upstream + tokens[:, None] * D + each)
        # The forward pass kept only each row's total, so the weights are computed again.
        weights = tl.exp(tl.dot(key, query.T) * scale - tl.load(log_masses + tokens)[None, :])
        weights = tl.where(rows[None, :] >= columns[:, None], weights, 0.0)
        value_sum = tl.dot(weights.to(tl.float16), gradient, value_sum)
        slopes = weights * (tl.dot(value, gradient.T) - tl.load(deltas + tokens)[None, :])
        key_sum = tl.dot(slopes.to(tl.float16), query, key_sum)
    tl.store(key_gradients + own, key_sum * scale)
    tl.store(value_gradients + own, value_sum)


@triton.jit
def retain_chunks(queries, keys, values, log_decays, out, length, D: tl.constexpr, CHUNK: tl.constexpr):
    head, times, each = tl.program_id(0), tl.arange(0, CHUNK), tl.arange(0, D)
    log_decay, ages = tl.load(log_decays + head), times[:, None] - times[None, :]
    within = tl.where(ages >= 0, tl.exp2(ages * log_decay), 0.0)
    since_start, until_end = tl.exp2((times + 1) * log_decay), tl.exp2((CHUNK - 1 - times) * log_decay)
    state = tl.zeros((D, D), tl.float32)
    for first in range(0, length, CHUNK):
        at = (head * length + first + times[:, None]) * D + each
        query, key, value = tl.load(queries + at), tl.load(keys + at), tl.load(values + at)
        # Earlier chunks act through the state, and this one as in ordinary attention.
        earlier = tl.dot(query, state.to(tl.float16)) * since_start[:, None]
        tl.store(out + at, tl.dot((tl.dot(query, key.T) * within).to(tl.float16), value, earlier))
        state = tl.dot(key.T, (value * until_end[:, None]).to(tl.float16), state * tl.exp2(CHUNK * log_decay))


@triton.jit
def keep_nucleus(weights, shares, out, width, BLOCK: tl.constexpr):
    row, tokens = tl.program_id(0), tl.arange(0, BLOCK)
    weight = tl.load(weights + row * width + tokens, tokens < width, 0.0).to(tl.float32)
    kept = tl.sum(weight, 0)
    wanted, low, high = kept * tl.load(shares + row), 0.0, tl.max(weight, 0)
    # Bisection finds the cut-off without a sort.
    for _ in range(12):
        middle = (low + high) * 0.5
        mass = tl.sum(tl.where(weight >= middle, weight, 0.0), 0)
        if mass >= wanted:
            low, kept = middle, mass
        else:
            high = middle
    tl.store(out + row * width + tokens, tl.where(weight >= low, weight * (1 / kept), 0.0), tokens < width)


@triton.jit
def matmul_corrected(
    x,
    weights,
    row_scales,
    column_scales,
    projected,
    corrections,
    out,
    width,
    depth,
    RANK: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
):
    rows, columns = tl.program_id(0) * BM + tl.arange(0, BM), tl.program_id(1) * BN + tl.arange(0, BN)
    sums = tl.zeros((BM, BN), tl.int32)
    for first in range(0, depth, BK):
        inner = first + tl.arange(0, BK)
        tile = tl.load(weights + columns[None, :] * depth + inner[:, None])
        sums = tl.dot(tl.load(x + rows[:, None] * depth + inner), tile, sums, out_dtype=tl.int32)
    result = sums.to(tl.float32) * tl.load(row_scales + rows)[:, None] * tl.load(column_scales + columns)[None, :]
    # A branch of low rank, in halves, carries the outliers that the bytes cannot hold.
    ranks = tl.arange(0, RANK)
    correction = tl.load(corrections + columns[None, :] * RANK + ranks[:, None])
    result = tl.dot(tl.load(projected + rows[:, None] * RANK + ranks), correction, result)
    tl.store(out + rows[:, None] * width + columns, result)


def write_workloads(workload: Callable[..., None], Buffer: type) -> None:
    unit = (-1, 1)
    images, groups, channels, pixels = 24, 32, 20, 1024
    workload(
        f"{HERE}/normalise_groups",
        f"Group normalisation and SiLU of {images} images of 32 x 32, with {groups * channels} channels "
        f"in {groups} groups. The tolerance allows for one rounding to f16.",
        normalise_groups,
        [images * groups],
        dict(
            x=Buffer("f16", (images, groups, channels, pixels), (-2, 3)),
            gains=Buffer("f32", (groups, channels), (0.5, 1.5)),
            biases=Buffer("f32", (groups, channels), (-0.5, 0.5)),
            out=Buffer("f16", (images, groups, channels, pixels)),
        ),
        dict(out=(1e-3, 1e-5)),
        GROUPS=groups,
        CHANNELS=channels,
        PIXELS=pixels,
    )
    heads, length = 24, 1024
    shape = (heads, length, 64)
    workload(
        f"{HERE}/attention_key_gradients",
        f"The gradients of causal attention's keys and values: {heads} heads over {length} tokens. The forward pass's "
        "totals are random. The tolerance allows for ex2.approx and for weights rounded to f16.",
        attention_key_gradients,
        [length // 64, heads],
        dict(
            queries=Buffer("f16", shape, unit),
            keys=Buffer("f16", shape, unit),
            values=Buffer("f16", shape, unit),
            upstream=Buffer("f16", shape, unit),
            log_masses=Buffer("f32", (heads, length), (4, 7)),
            deltas=Buffer("f32", (heads, length), (-0.5, 0.5)),
            key_gradients=Buffer("f16", shape),
            value_gradients=Buffer("f16", shape),
            length=length,
            scale=0.125,
        ),
        dict(key_gradients=(2e-3, 1e-4), value_gradients=(2e-3, 1e-4)),
        D=64,
        BM=64,
        BN=64,
    )
    heads, length = 192, 768
    shape = (heads, length, 64)
    workload(
        f"{HERE}/retain_chunks",
        f"Linear attention with a decay for each head, by chunks: {heads} heads over {length} tokens. "
        "The tolerance allows for ex2.approx and for scores and states rounded to f16.",
        retain_chunks,
        [heads],
        dict(
            queries=Buffer("f16", shape, (-0.125, 0.125)),
            keys=Buffer("f16", shape, unit),
            values=Buffer("f16", shape, unit),
            log_decays=Buffer("f32", (heads,), (-0.1, -0.01)),
            out=Buffer("f16", shape),
            length=length,
        ),
        dict(out=(2e-3, 2e-3)),
        D=64,
        CHUNK=64,
    )
    rows, width = 224, 32000
    workload(
        f"{HERE}/keep_nucleus",
        f"Top-p filtering: keeps the likeliest of {width} tokens in each of {rows} rows, and scales them to sum to 1. "
        "The tolerance allows for approximate division.",
        keep_nucleus,
        [rows],
        dict(
            weights=Buffer("f16", (rows, width), (0, 1)),
            shares=Buffer("f32", (rows,), (0.5, 0.95)),
            out=Buffer("f32", (rows, width)),
            width=width,
        ),
        dict(out=(1e-6, 0)),
        num_warps=16,
        BLOCK=32768,
    )
    rows, width, depth, rank = 1536, 3072, 3072, 32
    workload(
        f"{HERE}/matmul_corrected",
        f"A product of bytes, {rows} x {width} x {depth}, plus a correction of rank {rank} in f16. "
        "The tolerance allows for one rounding to f16.",
        matmul_corrected,
        [rows // 128, width // 128],
        dict(
            x=Buffer("s8", (rows, depth), (-127, 128), view="i8"),
            weights=Buffer("s8", (width, depth), (-127, 128), view="i8"),
            row_scales=Buffer("f32", (rows,), (0.005, 0.02)),
            column_scales=Buffer("f32", (width,), (1e-4, 4e-4)),
            projected=Buffer("f16", (rows, rank), unit),
            corrections=Buffer("f16", (width, rank), (-0.25, 0.25)),
            out=Buffer("f16", (rows, width)),
            width=width,
            depth=depth,
        ),
        dict(out=(1e-3, 1e-5)),
        num_warps=8,
        RANK=rank,
        BM=128,
        BN=128,
        BK=128,
    )


if __name__ == "__main__":
    writer = runpy.run_path(str(HERE / "../triton/kernels.py"))
    triton.compiler.code_generator.get_jit_fn_file_line = writer["neutral_file_line"]
    write_workloads(writer["workload"], writer["Buffer"])
