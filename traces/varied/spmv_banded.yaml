# 128K rows with 19 entries each, within 300 of the diagonal.
ptx: sparse.ptx
buffers:
  offsets: {type: s16, count: 2490368, init: {uniform: [-300, 300], seed: 1}}
  values: {type: f64, count: 2490368, init: {uniform: [-1, 1], seed: 2}}
  x: {type: f64, count: 131072, init: {uniform: [-1, 1], seed: 3}}
  y: {type: f64, count: 131072}
launches:
  - {kernel: spmv_banded, grid: [512], block: [256], args: [131072, 19, offsets, values, x, y]}
outputs:
  y: {rtol: 1.0e-13, atol: 1.0e-13}
