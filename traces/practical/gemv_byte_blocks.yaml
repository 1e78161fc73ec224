# 4096 rows of 4096 weights.
ptx: quantised.ptx
buffers:
  weights: {type: u32, count: 4194304, init: {uniform: [0, 4294967296], seed: 1}}
  weight_scales: {type: f16, count: 524288, init: {uniform: [0, 0.01], seed: 2}}
  x: {type: u32, count: 1024, init: {uniform: [0, 4294967296], seed: 3}}
  x_scales: {type: f16, count: 128, init: {uniform: [0, 0.01], seed: 4}}
  y: {type: f32, count: 4096}
launches:
  - {kernel: gemv_byte_blocks, grid: [512], block: [128], args: [128, weights, weight_scales, x, x_scales, y]}
outputs:
  y: {rtol: 1.0e-5, atol: 1.0e-4}
