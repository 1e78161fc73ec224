# 1024 x 1024 cells.
ptx: science.ptx
buffers:
  in: {type: f32, count: 9437184, init: {uniform: [0.05, 0.15], seed: 1}}
  out: {type: f32, count: 9437184}
launches:
  - {kernel: lattice_flow, grid: [8, 1024], block: [128], args: [1024, in, out]}
outputs:
  out: {rtol: 1.0e-5, atol: 1.0e-5}
