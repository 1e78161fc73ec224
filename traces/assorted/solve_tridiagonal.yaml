# 32768 tridiagonal systems of 32 doubles.
ptx: numerics.ptx
buffers:
  lower: {type: f64, count: 1048576, init: {uniform: [-1, 1], seed: 1}}
  diagonal: {type: f64, count: 1048576, init: {uniform: [3, 4], seed: 2}}
  upper: {type: f64, count: 1048576, init: {uniform: [-1, 1], seed: 3}}
  x: {type: f64, count: 1048576, init: {uniform: [-1, 1], seed: 4}}
launches:
  - {kernel: solve_tridiagonal, grid: [256], block: [128], args: [32768, 32, lower, diagonal, upper, x]}
outputs:
  x: exact
