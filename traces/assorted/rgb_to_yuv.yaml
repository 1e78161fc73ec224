# Interleaved RGB bytes to three planes, 2560 x 1920.
ptx: movement.ptx
buffers:
  rgb: {type: u8, count: 14745600, init: {uniform: [0, 256], seed: 1}}
  luma: {type: u8, count: 4915200}
  blue: {type: u8, count: 4915200}
  red: {type: u8, count: 4915200}
launches:
  - {kernel: rgb_to_yuv, grid: [80, 240], block: [32, 8], args: [2560, 1920, rgb, luma, blue, red]}
outputs:
  luma: exact
  blue: exact
  red: exact
