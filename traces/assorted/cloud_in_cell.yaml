# 512K charges deposited on a 512 x 512 grid with float atomics.
ptx: movement.ptx
buffers:
  position: {type: f32, count: 1048576, init: {uniform: [0, 510], seed: 1}}
  charge: {type: f32, count: 524288, init: {uniform: [0.5, 1], seed: 2}}
  grid: {type: f32, count: 262144}
launches:
  - {kernel: cloud_in_cell, grid: [2048], block: [256], args: [524288, 512, position, charge, grid]}
outputs:
  grid: {rtol: 2.0e-6, atol: 0}
