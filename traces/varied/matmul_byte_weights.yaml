# f16 by int8 weights with a scale a column, 128 x 8192 x 2048.
# Triton 3.6.0 for sm_90: BM=64, BN=128, BK=64, num_warps=4, num_stages=3
ptx: matmul_byte_weights.ptx
buffers:
  a: {type: f16, count: 262144, init: {uniform: [-1, 1], seed: 1}}
  b: {type: u8, count: 16777216, init: {uniform: [0, 256], seed: 2}}
  scales: {type: f32, count: 8192, init: {uniform: [0, 0.01], seed: 3}}
  c: {type: f16, count: 1048576}
launches:
  - kernel: matmul_byte_weights
    grid: [64, 2]
    block: [128]
    shared: 57344
    args: [a, b, scales, c, 8192, 2048, null, null]
outputs:
  c: {rtol: 0.001, atol: 0.002}
