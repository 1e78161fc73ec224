# 8192 outputs of 4096 inputs, for 256 tokens. The places cycle through the six ways to keep two weights in four.
ptx: quantised.ptx
buffers:
  weights: {type: s8, count: 16777216, init: {uniform: [-127, 128], seed: 1}}
  places: {type: u32, count: 1048576, init: {fill: 0x9c84e4d8}}
  x: {type: s8, count: 1048576, init: {uniform: [-127, 128], seed: 3}}
  scales: {type: f32, count: 8192, init: {uniform: [1.0e-5, 3.0e-5], seed: 4}}
  y: {type: f16, count: 2097152}
launches:
  - {kernel: linear_pruned, grid: [64, 4], block: [128], args: [4096, weights, places, x, scales, y]}
outputs:
  y: exact
