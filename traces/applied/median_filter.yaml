# The 3 x 3 median of a 1920 x 1080 image.
ptx: imaging.ptx
buffers:
  in: {type: f32, count: 2073600, init: {uniform: [0, 1], seed: 1}}
  out: {type: f32, count: 2073600}
launches:
  - {kernel: median_filter, grid: [60, 135], block: [32, 8], args: [1920, 1080, in, out]}
outputs:
  out: exact
