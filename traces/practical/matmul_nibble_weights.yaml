# f16 by 4-bit weights in groups of 128, 16 x 8192 x 2048.
# Triton 3.6.0 for sm_90: BM=16, BN=32, BK=128, num_warps=4, num_stages=3
ptx: matmul_nibble_weights.ptx
buffers:
  a: {type: f16, count: 32768, init: {uniform: [-1, 1], seed: 1}}
  b: {type: s32, count: 2097152, init: {uniform: [-2147483648, 2147483647], seed: 2}}
  scales: {type: f16, count: 131072, init: {uniform: [0, 0.1], seed: 3}}
  c: {type: f16, count: 131072}
launches:
  - kernel: matmul_nibble_weights
    grid: [256]
    block: [128]
    shared: 49280
    args: [a, b, scales, c, 8192, 2048, null, null]
outputs:
  c: {rtol: 0.001, atol: 0.001}
