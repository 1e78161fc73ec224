# 128 atoms, and 512 x 512 points.
ptx: sparse.ptx
buffers:
  charges: {type: f32, count: 512, init: {uniform: [0.5, 5], seed: 1}}
  potential: {type: f32, count: 262144}
launches:
  - {kernel: coulomb_plane, grid: [8, 64], block: [16, 8], args: [128, charges, potential]}
outputs:
  potential: {rtol: 1.0e-5, atol: 1.0e-5}
