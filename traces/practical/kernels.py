#!/usr/bin/env python3
"""The Triton kernels of this folder. Running this file rewrites their PTX and workloads, as ../triton/kernels.py does."""
import runpy
from pathlib import Path

import triton
import triton.language as tl


@triton.jit
def matmul_nibble_weights(a, b, scales, c, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows, columns = tl.arange(0, BM), tl.program_id(0) * BN + tl.arange(0, BN)
    sums = tl.zeros((BM, BN), tl.float32)
    for first in range(0, k, BK):
        depth = first + tl.arange(0, BK)
        words = tl.load(b + (depth // 8)[:, None] * n + columns[None, :])
        weights = ((words >> (depth % 8 * 4)[:, None] & 15) - 8).to(tl.float16)
        weights *= tl.load(scales + first // 128 * n + columns)[None, :]
        sums = tl.dot(tl.load(a + rows[:, None] * k + depth[None, :]), weights, sums)
    tl.store(c + rows[:, None] * n + columns[None, :], sums)


@triton.jit
def layernorm_backward(x, dy, gain, means, inverse_stds, dx, WIDTH: tl.constexpr):
    row, each = tl.program_id(0), tl.arange(0, WIDTH)
    inverse_std = tl.load(inverse_stds + row)
    normal = (tl.load(x + row * WIDTH + each).to(tl.float32) - tl.load(means + row)) * inverse_std
    scaled = tl.load(dy + row * WIDTH + each).to(tl.float32) * tl.load(gain + each)
    tl.store(dx + row * WIDTH + each,
             (scaled - (normal * tl.sum(normal * scaled) + tl.sum(scaled)) / WIDTH) * inverse_std)


@triton.jit
def best_matches(queries, keys, best, count, BM: tl.constexpr, BN: tl.constexpr, D: tl.constexpr):
    rows, depth = tl.program_id(0) * BM + tl.arange(0, BM), tl.arange(0, D)
    own, most = tl.load(queries + rows[:, None] * D + depth[None, :]), tl.full((BM,), float("-inf"), tl.float32)
    for first in range(0, count, BN):
        others = tl.load(keys + (first + tl.arange(0, BN))[None, :] * D + depth[:, None])
        most = tl.maximum(most, tl.max(tl.dot(own, others), 1))
    tl.store(best + rows, most)


@triton.jit
def causal_convolution(x, taps, out, width, TIMES: tl.constexpr, CHANNELS: tl.constexpr):
    times, channels = tl.program_id(1) * TIMES + tl.arange(0, TIMES), tl.program_id(0) * CHANNELS + tl.arange(0, CHANNELS)
    at, sums = times[:, None] * width + channels[None, :], tl.zeros((TIMES, CHANNELS), tl.float32)
    for back in tl.static_range(4):
        earlier = tl.load(x + at - back * width, times[:, None] >= back, 0).to(tl.float32)
        sums += earlier * tl.load(taps + back * width + channels)[None, :]
    tl.store(out + at, sums * tl.sigmoid(sums))


@triton.jit
def discounted_returns(rewards, discounts, out, WIDTH: tl.constexpr):
    i = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    _, returns = tl.associative_scan((tl.load(discounts + i), tl.load(rewards + i)), 0, chain)
    tl.store(out + i, returns)


@triton.jit
def chain(first_factor, first_sum, second_factor, second_sum):
    return first_factor * second_factor, first_sum * second_factor + second_sum


def write_workloads(workload, Buffer) -> None:
    unit = -1, 1
    m, n, k = 16, 8192, 2048
    workload("../practical/matmul_nibble_weights", f"f16 by 4-bit weights in groups of 128, {m} x {n} x {k}.",
             matmul_nibble_weights, [n // 32],
             dict(a=Buffer("f16", (m, k), unit), b=Buffer("s32", (k // 8, n), (-1 << 31, (1 << 31) - 1)),
                  scales=Buffer("f16", (k // 128, n), (0, 0.1)), c=Buffer("f16", (m, n)), n=n, k=k),
             dict(c=(1e-3, 1e-3)), BM=16, BN=32, BK=128)
    shape = 2048, 2048
    workload("../practical/layernorm_backward", "The gradient of layer normalisation, for 2048 rows of 2048.",
             layernorm_backward, [2048],
             dict(x=Buffer("f16", shape, unit), dy=Buffer("f16", shape, unit), gain=Buffer("f32", (2048,), (0.5, 1.5)),
                  means=Buffer("f32", (2048,), (-0.1, 0.1)), inverse_stds=Buffer("f32", (2048,), (1, 2)),
                  dx=Buffer("f16", shape)), dict(dx=(1e-3, 2e-6)), num_warps=8, WIDTH=2048)
    workload("../practical/best_matches", "Each of 16384 queries' largest product with 1024 keys, of width 128.",
             best_matches, [256],
             dict(queries=Buffer("f16", (16384, 128), unit), keys=Buffer("f16", (1024, 128), unit),
                  best=Buffer("f32", (16384,)), count=1024), dict(best=(1e-5, 0.0)), BM=64, BN=64, D=128)
    workload("../practical/causal_convolution", "Four taps along 2048 times in each of 2048 channels, then SiLU.",
             causal_convolution, [16, 128],
             dict(x=Buffer("bf16", shape, unit), taps=Buffer("f32", (4, 2048), unit), out=Buffer("bf16", shape),
                  width=2048), dict(out=(8e-3, 1e-6)), TIMES=16, CHANNELS=128)
    shape = 2048, 1024
    workload("../practical/discounted_returns", "A linear recurrence along 2048 rows of 1024, as a scan.",
             discounted_returns, [2048],
             dict(rewards=Buffer("f32", shape, (0, 1)), discounts=Buffer("f32", shape, (0.9, 1)), out=Buffer("f32", shape)),
             dict(out=(1e-5, 0.0)), WIDTH=1024)


if __name__ == "__main__":
    writer = runpy.run_path(str(Path(__file__).parent / "../triton/kernels.py"))
    triton.compiler.code_generator.get_jit_fn_file_line = writer["neutral_file_line"]
    write_workloads(writer["workload"], writer["Buffer"])
