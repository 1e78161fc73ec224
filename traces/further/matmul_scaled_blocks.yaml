# fp8 scaled in blocks of 128, 1024 x 4096 x 2048. The tolerance allows for short fp8 sums.
# Triton 3.6.0 for sm_90: BM=64, BN=128, BK=128, num_warps=4, num_stages=3
ptx: matmul_scaled_blocks.ptx
buffers:
  a: {type: e4m3, count: 2097152, init: {uniform: [-1, 1], seed: 1}}
  b: {type: e4m3, count: 8388608, init: {uniform: [-1, 1], seed: 2}}
  a_scales: {type: f32, count: 16384, init: {uniform: [0.1, 0.3], seed: 3}}
  b_scales: {type: f32, count: 512, init: {uniform: [0.1, 0.3], seed: 4}}
  c: {type: bf16, count: 4194304}
launches:
  - kernel: matmul_scaled_blocks
    grid: [16, 32]
    block: [128]
    shared: 73728
    args: [a, b, a_scales, b_scales, c, 4096, 2048, null, null]
outputs:
  c: {rtol: 0.008, atol: 0.005}
