# 4096 blocks of a matrix product. The tolerance allows for one rounding to f16.
# Triton 3.6.0 for sm_90: T=32, BK=64, num_warps=4, num_stages=3
ptx: sample_block_products.ptx
buffers:
  a: {type: f16, count: 2097152, init: {uniform: [-1, 1], seed: 1}}
  b: {type: f16, count: 2097152, init: {uniform: [-1, 1], seed: 2}}
  places: {type: s32, count: 8192, init: {uniform: [0, 256], seed: 3}}
  out: {type: f16, count: 4194304}
launches:
  - kernel: sample_block_products
    grid: [4096]
    block: [128]
    shared: 16384
    args: [a, b, places, out, 256, null, null]
outputs:
  out: {rtol: 0.001, atol: 0.0001}
