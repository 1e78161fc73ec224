# 96K rows of 3 to 24 entries, and 256K variables. The next bounds start as copies of the present ones.
ptx: operators.ptx
buffers:
  lengths: {type: s32, count: 98304, init: {uniform: [3, 25], seed: 1}}
  columns: {type: s32, count: 2359296, init: {uniform: [0, 262144], seed: 2}}
  values: {type: f64, count: 2359296, init: {uniform: [-0.5, 1], seed: 3}}
  limits: {type: f64, count: 98304, init: {uniform: [0, 2], seed: 4}}
  lower: {type: s32, count: 262144, init: {uniform: [-1, 1], seed: 5}}
  upper: {type: s32, count: 262144, init: {uniform: [1, 10], seed: 6}}
  next_lower: {type: s32, count: 262144, init: {uniform: [-1, 1], seed: 5}}
  next_upper: {type: s32, count: 262144, init: {uniform: [1, 10], seed: 6}}
launches:
  - kernel: propagate_bounds
    grid: [3072]
    block: [8, 32]
    args: [lengths, columns, values, limits, lower, upper, next_lower, next_upper]
outputs:
  next_lower: exact
  next_upper: exact
