#!/usr/bin/env python3
"""The Triton kernels of this folder. Running this file rewrites their PTX and workloads, as ../triton/kernels.py does."""
import runpy
from pathlib import Path

import triton
import triton.language as tl


@triton.jit
def matmul_byte_weights(a, b, scales, c, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows, columns = tl.program_id(1) * BM + tl.arange(0, BM), tl.program_id(0) * BN + tl.arange(0, BN)
    sums = tl.zeros((BM, BN), tl.float32)
    for first in range(0, k, BK):
        depth = first + tl.arange(0, BK)
        weights = tl.load(b + depth[:, None] * n + columns[None, :]).to(tl.int8, bitcast=True).to(tl.float16)
        sums = tl.dot(tl.load(a + rows[:, None] * k + depth[None, :]), weights, sums)
    tl.store(c + rows[:, None] * n + columns[None, :], sums * tl.load(scales + columns)[None, :])


@triton.jit
def gated_matmul(a, gate, up, residual, c, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows, columns = tl.program_id(1) * BM + tl.arange(0, BM), tl.program_id(0) * BN + tl.arange(0, BN)
    gates, ups = tl.zeros((BM, BN), tl.float32), tl.zeros((BM, BN), tl.float32)
    for first in range(0, k, BK):
        depth = first + tl.arange(0, BK)
        x, at = tl.load(a + rows[:, None] * k + depth[None, :]), columns[None, :] * k + depth[:, None]
        gates, ups = tl.dot(x, tl.load(gate + at), gates), tl.dot(x, tl.load(up + at), ups)
    out = rows[:, None] * n + columns[None, :]
    tl.store(c + out, 0.5 * gates * (1 + tl.erf(0.70710678 * gates)) * ups + tl.load(residual + out))


@triton.jit
def dropout_add(x, residual, out, seed, BLOCK_SIZE: tl.constexpr):
    i = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    tl.store(out + i, tl.where(tl.rand(seed, i) > 0.125, tl.load(x + i) * 2, 0) + tl.load(residual + i))


@triton.jit
def sort_rows(x, out, WIDTH: tl.constexpr):
    i = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    tl.store(out + i, tl.sort(tl.load(x + i)))


@triton.jit
def route_tokens(logits, experts, weights, TOKENS: tl.constexpr, EXPERTS: tl.constexpr, TOP: tl.constexpr):
    tokens, each = tl.program_id(0) * TOKENS + tl.arange(0, TOKENS), tl.arange(0, EXPERTS)
    scores = tl.load(logits + tokens[:, None] * EXPERTS + each[None, :])
    total = tl.sum(tl.exp(scores), 1)
    for rank in tl.static_range(TOP):
        best, expert = tl.max(scores, 1, return_indices=True)
        tl.store(experts + tokens * TOP + rank, expert)
        tl.store(weights + tokens * TOP + rank, tl.exp(best) / total)
        scores = tl.where(each[None, :] == expert[:, None], float("-inf"), scores)


def write_workloads(workload, Buffer) -> None:
    unit = -1, 1
    m, n, k = 128, 8192, 2048
    workload("../varied/matmul_byte_weights", f"f16 by int8 weights with a scale a column, {m} x {n} x {k}.",
             matmul_byte_weights, [n // 128, m // 64],
             dict(a=Buffer("f16", (m, k), unit), b=Buffer("u8", (k, n), (0, 256)), scales=Buffer("f32", (n,), (0, 0.01)),
                  c=Buffer("f16", (m, n)), n=n, k=k), dict(c=(1e-3, 2e-3)), BM=64, BN=128, BK=64)
    m, n, k = 2048, 2048, 256
    workload("../varied/gated_matmul", f"Two products of {m} x {n} x {k}, joined by an exact GELU: a long epilogue.",
             gated_matmul, [n // 64, m // 128],
             dict(a=Buffer("bf16", (m, k), unit), gate=Buffer("bf16", (n, k), unit), up=Buffer("bf16", (n, k), unit),
                  residual=Buffer("bf16", (m, n), unit), c=Buffer("bf16", (m, n)), n=n, k=k),
             dict(c=(8e-3, 1e-4)), num_warps=8, BM=128, BN=64, BK=64)
    n = 1 << 21
    workload("../varied/dropout_add", "Dropout of 2M halves by Philox, and a residual.", dropout_add, [n // 1024],
             dict(x=Buffer("f16", (n,), unit), residual=Buffer("f16", (n,), unit), out=Buffer("f16", (n,)), seed=7),
             dict(out="exact"), BLOCK_SIZE=1024)
    workload("../varied/sort_rows", "Sorts 1024 rows of 512 integers.", sort_rows, [1024],
             dict(x=Buffer("s32", (1024, 512), (0, 1 << 30)), out=Buffer("s32", (1024, 512))), dict(out="exact"),
             WIDTH=512)
    n = 16384
    workload("../varied/route_tokens", "The best 4 of 64 experts for each of 16384 tokens.", route_tokens, [n // 16],
             dict(logits=Buffer("f32", (n, 64), (-4, 4)), experts=Buffer("s32", (n, 4)), weights=Buffer("f32", (n, 4))),
             dict(experts="exact", weights=(4e-6, 0.0)), TOKENS=16, EXPERTS=64, TOP=4)


if __name__ == "__main__":
    writer = runpy.run_path(str(Path(__file__).parent / "../triton/kernels.py"))
    triton.compiler.code_generator.get_jit_fn_file_line = writer["neutral_file_line"]
    write_workloads(writer["workload"], writer["Buffer"])
