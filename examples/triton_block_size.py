"""Time a Triton vector add at five block sizes, with no GPU."""

import numpy as np
import triton
import triton.language as tl
import warpsim.triton


@triton.jit
def add(x, y, out, n, BLOCK_SIZE: tl.constexpr):
    i = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    tl.store(out + i, tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


warpsim.triton.use("h100", cold_caches=True)
n = 1 << 22
x, y, out = (np.random.default_rng(seed).random(n, np.float32) for seed in range(3))
for size in (16, 64, 256, 1024, 4096):
    add[(triton.cdiv(n, size),)](x, y, out, n, BLOCK_SIZE=size)
    assert np.array_equal(out, x + y)
    report = warpsim.triton.last_report()
    print(f"BLOCK_SIZE {size:4}: {report.duration_ns / 1000:6.1f} us, {report.bottleneck}")
