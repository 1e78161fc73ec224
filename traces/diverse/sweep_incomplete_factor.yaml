# 40K rows, with about 16 entries left of the diagonal. The tolerance allows for products fused with sums.
ptx: meshes.ptx
buffers:
  patterns: {type: u32, count: 40992, init: {uniform: [0, 4294967296], seed: 1}}
  a: {type: f64, count: 1311744, init: {uniform: [-1, 1], seed: 2}}
  a_diagonal: {type: f64, count: 40992, init: {uniform: [16, 25], seed: 3}}
  l: {type: f64, count: 1311744, init: {uniform: [-0.25, 0.25], seed: 4}}
  l_diagonal: {type: f64, count: 40992, init: {uniform: [4, 5], seed: 5}}
  next: {type: f64, count: 1311744}
  next_diagonal: {type: f64, count: 40992}
launches:
  - kernel: sweep_incomplete_factor
    grid: [5120]
    block: [32, 8]
    args: [patterns, a, a_diagonal, l, l_diagonal, next, next_diagonal]
outputs:
  next: exact
  next_diagonal: {rtol: 1e-14, atol: 0}
