# Top-p filtering: keeps the likeliest of 32000 tokens in each of 224 rows, and scales them to sum
# to 1. The tolerance allows for approximate division.
# Triton 3.6.0 for sm_90: BLOCK=32768, num_warps=16, num_stages=3
ptx: keep_nucleus.ptx
buffers:
  weights: {type: f16, count: 7168000, init: {uniform: [0, 1], seed: 1}}
  shares: {type: f32, count: 224, init: {uniform: [0.5, 0.95], seed: 2}}
  out: {type: f32, count: 7168000}
launches:
  - kernel: keep_nucleus
    grid: [224]
    block: [512]
    shared: 16384
    args: [weights, shares, out, 32000, null, null]
outputs:
  out: {rtol: 1.0e-06, atol: 0}
