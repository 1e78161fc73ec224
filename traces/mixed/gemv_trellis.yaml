# 11008 rows of 4096 weights.
ptx: narrow.ptx
buffers:
  codes: {type: u32, count: 2818048, init: {uniform: [0, 4294967296], seed: 1}}
  scales: {type: f32, count: 11008, init: {uniform: [0.01, 0.03], seed: 2}}
  x: {type: f16, count: 4096, init: {uniform: [-1, 1], seed: 3}}
  y: {type: f32, count: 11008}
launches:
  - {kernel: gemv_trellis, grid: [1376], block: [32, 4], args: [64, codes, scales, x, y]}
outputs:
  y: exact
