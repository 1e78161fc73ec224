# Between two 1280 x 720 frames.
ptx: imaging.ptx
buffers:
  before: {type: u8, count: 933120, init: {uniform: [0, 256], seed: 1}}
  after: {type: u8, count: 921600, init: {uniform: [0, 256], seed: 2}}
  best: {type: u32, count: 14400}
launches:
  - {kernel: motion_search, grid: [160, 90], block: [64], args: [1280, before, after, best]}
outputs:
  best: exact
