# An image of 1920 x 1080.
ptx: search.ptx
buffers:
  basis: {type: f32, count: 64, init: {uniform: [-0.5, 0.5], seed: 1}}
  pixels: {type: u8, count: 2073600, init: {uniform: [0, 256], seed: 2}}
  out: {type: s16, count: 2073600}
launches:
  - {kernel: cosine_blocks, grid: [60, 135], block: [32, 8], args: [basis, pixels, out]}
outputs:
  out: exact
