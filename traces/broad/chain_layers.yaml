# 264K rows.
ptx: detectors.ptx
buffers:
  weights: {type: s8, count: 20480, init: {uniform: [-127, 128], seed: 1}}
  biases: {type: s32, count: 320, init: {uniform: [-8000, 8000], seed: 2}}
  multipliers: {type: s32, count: 5, init: {uniform: [8000000, 10000000], seed: 3}}
  x: {type: u8, count: 17301504, init: {uniform: [0, 128], seed: 4}}
  y: {type: u8, count: 17301504}
launches:
  - {kernel: chain_layers, grid: [528], block: [256], args: [270336, weights, biases, multipliers, x, y]}
outputs:
  y: exact
