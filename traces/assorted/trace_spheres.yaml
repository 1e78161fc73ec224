# Primary and shadow rays against 48 spheres, 512 x 256.
ptx: numerics.ptx
buffers:
  spheres: {type: f32, count: 192, init: {uniform: [-1, 1], seed: 1}}
  image: {type: f32, count: 131072}
launches:
  - {kernel: trace_spheres, grid: [32, 32], block: [16, 8], args: [512, 256, 48, spheres, image]}
outputs:
  image: exact
