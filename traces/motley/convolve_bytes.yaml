# An image of 384 x 320 pixels.
ptx: inference.ptx
buffers:
  image: {type: s8, count: 8045568, init: {uniform: [-127, 128], seed: 1}}
  filters: {type: s8, count: 36864, init: {uniform: [-127, 128], seed: 2}}
  bias: {type: s32, count: 64, init: {uniform: [-20000, 20000], seed: 3}}
  out: {type: s8, count: 7864320}
launches:
  - kernel: convolve_bytes
    grid: [6, 320]
    block: [32, 4]
    args: [2000000, image, filters, bias, out]
outputs:
  out: exact
