# 8 images of 56 x 56 with 128 channels.
ptx: quantised.ptx
buffers:
  in: {type: s8, count: 3211264, init: {uniform: [-128, 128], seed: 1}}
  taps: {type: s8, count: 1152, init: {uniform: [-128, 128], seed: 2}}
  out: {type: s8, count: 3211264}
launches:
  - {kernel: depthwise_int8, grid: [3136], block: [256], args: [56, 32, in, taps, out]}
outputs:
  out: exact
