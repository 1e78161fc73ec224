# 64K matrices, each stored whole.
ptx: science.ptx
buffers:
  in: {type: f64, count: 2359296, init: {uniform: [-1, 1], seed: 1}}
  out: {type: f64, count: 2359296}
launches:
  - {kernel: cholesky_batch, grid: [512], block: [128], args: [in, out]}
outputs:
  out: {rtol: 1.0e-12, atol: 1.0e-12}
