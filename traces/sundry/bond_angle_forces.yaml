# 128K atoms with 4 to 8 bonds each. The tolerance allows for products fused with sums.
ptx: atoms.ptx
buffers:
  counts: {type: s32, count: 131072, init: {uniform: [4, 9], seed: 1}}
  bonds: {type: f64, count: 3145728, init: {uniform: [-1.4, 1.4], seed: 2}}
  gradients: {type: f64, count: 3145728}
  energies: {type: f64, count: 131072}
launches:
  - {kernel: bond_angle_forces, grid: [1024], block: [128], args: [counts, bonds, gradients, energies]}
outputs:
  gradients: {rtol: 1.0e-11, atol: 1.0e-12}
  energies: {rtol: 1.0e-11, atol: 1.0e-12}
