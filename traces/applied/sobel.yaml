# Edges of a 2560 x 1440 grey image.
ptx: imaging.ptx
buffers:
  in: {type: u8, count: 3686400, init: {uniform: [0, 64], seed: 1}}
  out: {type: u8, count: 3686400}
launches:
  - {kernel: sobel, grid: [160, 90], block: [16, 16], args: [2560, 1440, in, out]}
outputs:
  out: exact
