# 28 x 28 x 28 elements. The tolerance allows for the order of the atomics.
ptx: meshes.ptx
buffers:
  derivatives: {type: f64, count: 16, init: {uniform: [-2, 2], seed: 1}}
  metrics: {type: f64, count: 8429568, init: {uniform: [0, 1], seed: 2}}
  x: {type: f64, count: 614125, init: {uniform: [-1, 1], seed: 3}}
  y: {type: f64, count: 614125}
launches:
  - {kernel: apply_elements, grid: [28, 28, 28], block: [4, 4, 4], args: [derivatives, metrics, x, y]}
outputs:
  y: {rtol: 1e-12, atol: 1e-11}
