# 32 channels to 32, on 128 x 128 pixels.
ptx: learning.ptx
buffers:
  in: {type: f32, count: 540800, init: {uniform: [-1, 1], seed: 1}}
  weights: {type: f32, count: 9216, init: {uniform: [-0.1, 0.1], seed: 2}}
  out: {type: f32, count: 524288}
launches:
  - {kernel: conv_3x3, grid: [4, 16, 8], block: [32, 8], args: [32, 128, in, weights, out]}
outputs:
  out: {rtol: 1.0e-5, atol: 1.0e-5}
