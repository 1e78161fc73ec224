# A seven-point wave step on 384 x 384 x 32.
ptx: numerics.ptx
buffers:
  now: {type: f32, count: 4718592, init: {uniform: [-1, 1], seed: 1}}
  before: {type: f32, count: 4718592, init: {uniform: [-1, 1], seed: 2}}
launches:
  - {kernel: wave_3d, grid: [6, 96], block: [64, 4], args: [384, 384, 32, 0.1, now, before]}
outputs:
  before: exact
