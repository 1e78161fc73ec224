# 11008 rows of 4096 weights.
ptx: quantised.ptx
buffers:
  weights: {type: u32, count: 5636096, init: {uniform: [0, 4294967296], seed: 1}}
  scales: {type: f16, count: 1409024, init: {uniform: [0, 0.1], seed: 2}}
  x: {type: f16, count: 4096, init: {uniform: [-1, 1], seed: 3}}
  y: {type: f32, count: 11008}
launches:
  - {kernel: gemv_int4, grid: [1376], block: [256], args: [4096, weights, scales, x, y]}
outputs:
  y: {rtol: 1.0e-5, atol: 1.0e-4}
