# A 2048 x 2048 image turned by 37 degrees.
ptx: imaging.ptx
buffers:
  in: {type: u32, count: 4194304, init: {uniform: [0, 4000000000], seed: 1}}
  out: {type: u32, count: 4194304}
launches:
  - {kernel: rotate_image, grid: [64, 256], block: [32, 8], args: [2048, 0.8, 0.6, in, out]}
outputs:
  out: exact
