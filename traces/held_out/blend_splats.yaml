# Renders 512 x 320 pixels from 24K Gaussians, with 16 to 144 a tile. The tolerance allows for ex2.approx, and so for a
# pixel that stops one splat sooner or later.
ptx: sensors.ptx
buffers:
  counts: {type: s32, count: 640, init: {uniform: [16, 145], seed: 1}}
  lists: {type: s32, count: 92160, init: {uniform: [0, 24576], seed: 2}}
  centres: {type: f32, count: 184320, init: {uniform: [-6, 22], seed: 3}}
  diagonals: {type: f32, count: 49152, init: {uniform: [0.05, 0.4], seed: 4}}
  shears: {type: f32, count: 24576, init: {uniform: [-0.15, 0.15], seed: 5}}
  colours: {type: f32, count: 73728, init: {uniform: [0, 1], seed: 6}}
  log_opacities: {type: f32, count: 24576, init: {uniform: [-2, 0], seed: 7}}
  image: {type: f32, count: 655360}
launches:
  - kernel: blend_splats
    grid: [32, 20]
    block: [16, 16]
    args: [144, counts, lists, centres, diagonals, shears, colours, log_opacities, image]
outputs:
  image: {rtol: 1e-5, atol: 1.2e-4}
