# 32K rows with up to 96 random columns of 256K.
ptx: sparse.ptx
buffers:
  lengths: {type: s32, count: 32768, init: {uniform: [8, 97], seed: 1}}
  columns: {type: s32, count: 3145728, init: {uniform: [0, 262144], seed: 2}}
  values: {type: f32, count: 3145728, init: {uniform: [-1, 1], seed: 3}}
  x: {type: f32, count: 262144, init: {uniform: [-1, 1], seed: 4}}
  y: {type: f32, count: 32768}
launches:
  - {kernel: spmv_warp_rows, grid: [4096], block: [256], args: [96, lengths, columns, values, x, y]}
outputs:
  y: {rtol: 1.0e-5, atol: 1.0e-5}
