# 2048 x 2048 x 128.
ptx: learning.ptx
buffers:
  a: {type: f32, count: 262144, init: {uniform: [-1, 1], seed: 1}}
  b: {type: f32, count: 262144, init: {uniform: [-1, 1], seed: 2}}
  c: {type: f32, count: 4194304}
launches:
  - {kernel: sgemm_blocked, grid: [16, 16], block: [256], args: [2048, 128, a, b, c]}
outputs:
  c: {rtol: 1.0e-5, atol: 1.0e-5}
