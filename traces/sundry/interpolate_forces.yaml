# 192K atoms in a mesh of 120 x 120 x 120. The tolerance allows for products fused with sums.
ptx: atoms.ptx
buffers:
  atoms: {type: f32, count: 786432, init: {uniform: [0, 1], seed: 1}}
  mesh: {type: f32, count: 1728000, init: {uniform: [-0.1, 0.1], seed: 2}}
  forces: {type: f32, count: 589824}
launches:
  - {kernel: interpolate_forces, grid: [1536], block: [128], args: [120, atoms, mesh, forces]}
outputs:
  forces: {rtol: 1.0e-5, atol: 1.0e-5}
