# 14336 rows of 4096 weights.
ptx: inference.ptx
buffers:
  lows: {type: u32, count: 7340032, init: {uniform: [0, 4294967296], seed: 1}}
  highs: {type: u32, count: 3670016, init: {uniform: [0, 4294967296], seed: 2}}
  scales: {type: f16, count: 3670016, init: {uniform: [0.0001, 0.001], seed: 3}}
  x: {type: s8, count: 4096, init: {uniform: [-127, 128], seed: 4}}
  y: {type: f32, count: 14336}
launches:
  - kernel: gemv_six_bits
    grid: [3584]
    block: [32, 4]
    args: [256, lows, highs, scales, x, y]
outputs:
  y: exact
