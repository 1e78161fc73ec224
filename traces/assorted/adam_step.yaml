# One Adam update of 2M weights, in a grid-stride loop.
ptx: movement.ptx
buffers:
  gradient: {type: f32, count: 2097152, init: {uniform: [-1, 1], seed: 1}}
  weight: {type: f32, count: 2097152, init: {uniform: [-1, 1], seed: 2}}
  mean: {type: f32, count: 2097152, init: {uniform: [-1, 1], seed: 3}}
  variance: {type: f32, count: 2097152, init: {uniform: [0.01, 1], seed: 4}}
launches:
  - {kernel: adam_step, grid: [1056], block: [256], args: [2097152, 0.001, 0.9, 0.999, gradient, weight, mean, variance]}
outputs:
  weight: exact
  mean: exact
  variance: exact
