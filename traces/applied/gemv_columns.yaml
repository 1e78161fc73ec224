# 1024 rows of 8192.
ptx: science.ptx
buffers:
  a: {type: f32, count: 8388608, init: {uniform: [-1, 1], seed: 1}}
  x: {type: f32, count: 1024, init: {uniform: [-1, 1], seed: 2}}
  y: {type: f32, count: 8192}
launches:
  - {kernel: gemv_columns, grid: [64], block: [128], args: [1024, 8192, a, x, y]}
outputs:
  y: {rtol: 1.0e-5, atol: 1.0e-4}
