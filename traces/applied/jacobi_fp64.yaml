# 192 x 192 x 64 cells.
ptx: science.ptx
buffers:
  in: {type: f64, count: 2359296, init: {uniform: [0, 1], seed: 1}}
  source: {type: f64, count: 2359296, init: {uniform: [0, 1], seed: 2}}
  out: {type: f64, count: 2359296}
launches:
  - {kernel: jacobi_fp64, grid: [6, 48, 62], block: [32, 4], args: [192, in, source, out]}
outputs:
  out: {rtol: 1.0e-12, atol: 1.0e-12}
