# Ten iterations on each of 1000 systems of 256 doubles.
ptx: graphs.ptx
buffers:
  weights: {type: f64, count: 512000, init: {uniform: [0.5, 2], seed: 1}}
  b: {type: f64, count: 256000, init: {uniform: [-1, 1], seed: 2}}
  x: {type: f64, count: 256000}
launches:
  - {kernel: conjugate_gradients, grid: [1000], block: [256], args: [10, weights, b, x]}
outputs:
  x: {rtol: 1.0e-12, atol: 1.0e-12}
