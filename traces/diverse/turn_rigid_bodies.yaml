# 448K molecules of eight kinds. The tolerance allows for products fused with sums.
ptx: bodies.ptx
buffers:
  kinds: {type: u8, count: 458752, init: {uniform: [0, 8], seed: 1}}
  inverse_inertias: {type: f64, count: 24, init: {uniform: [20, 160], seed: 2}}
  orientations: {type: f64, count: 1835008, init: {uniform: [-1, 1], seed: 3}}
  momenta: {type: f64, count: 1835008, init: {uniform: [-1, 1], seed: 4}}
launches:
  - kernel: turn_rigid_bodies
    grid: [3584]
    block: [128]
    args: [0.002, kinds, inverse_inertias, orientations, momenta]
outputs:
  orientations: {rtol: 1e-12, atol: 1e-13}
  momenta: {rtol: 1e-12, atol: 1e-13}
