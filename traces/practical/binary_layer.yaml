# 512 inputs of 2048 bits, and 1024 outputs.
ptx: quantised.ptx
buffers:
  inputs: {type: u32, count: 32768, init: {uniform: [0, 4294967296], seed: 1}}
  weights: {type: u32, count: 65536, init: {uniform: [0, 4294967296], seed: 2}}
  out: {type: s32, count: 524288}
launches:
  - {kernel: binary_layer, grid: [32, 16], block: [32, 8], args: [64, inputs, weights, out]}
outputs:
  out: exact
