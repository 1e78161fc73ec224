# A batch of 32, with 64 channels of 56 x 56.
ptx: learning.ptx
buffers:
  in: {type: f32, count: 6422528, init: {uniform: [0, 1], seed: 1}}
  moments: {type: f32, count: 128}
launches:
  - {kernel: channel_moments, grid: [64, 32], block: [128], args: [3136, in, moments]}
outputs:
  moments: {rtol: 1.0e-5, atol: 1.0e-5}
