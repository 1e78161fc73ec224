# Binary searches for 400,000 random keys among 2M.
ptx: movement.ptx
buffers:
  sorted: {type: s32, count: 2097152, init: {iota: [0, 5]}}
  keys: {type: s32, count: 400000, init: {uniform: [0, 10485760], seed: 2}}
  position: {type: s32, count: 400000}
launches:
  - {kernel: lower_bound, grid: [1563], block: [256], args: [2097152, 400000, sorted, keys, position]}
outputs:
  position: exact
