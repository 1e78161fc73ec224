# 48K rows of 7 blocks.
ptx: sparse.ptx
buffers:
  offsets: {type: s32, count: 344064, init: {uniform: [-200, 200], seed: 1}}
  values: {type: f32, count: 5505024, init: {uniform: [-1, 1], seed: 2}}
  x: {type: f32, count: 196608, init: {uniform: [-1, 1], seed: 3}}
  y: {type: f32, count: 196608}
launches:
  - {kernel: spmv_blocks, grid: [768], block: [256], args: [49152, 7, offsets, values, x, y]}
outputs:
  y: {rtol: 1.0e-5, atol: 1.0e-5}
