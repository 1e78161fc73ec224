# 576 droplets. The tolerance allows for approximate roots and fused products.
ptx: bodies.ptx
buffers:
  places: {type: f32, count: 294912, init: {uniform: [0.5, 3.5], seed: 1}}
  fields: {type: f32, count: 294912, init: {uniform: [0.01, 0.1], seed: 2}}
  dipoles: {type: f32, count: 294912, init: {uniform: [-0.02, 0.02], seed: 3}}
  next: {type: f32, count: 294912}
launches:
  - {kernel: induce_dipoles, grid: [576], block: [128], args: [places, fields, dipoles, next]}
outputs:
  next: {rtol: 1e-5, atol: 2e-5}
