# 64K of 512K nodes, with up to 16 edges each.
ptx: sparse.ptx
buffers:
  frontier: {type: s32, count: 65536, init: {uniform: [0, 524288], seed: 1}}
  degrees: {type: s32, count: 524288, init: {uniform: [1, 17], seed: 2}}
  targets: {type: s32, count: 8388608, init: {uniform: [0, 524288], seed: 3}}
  reached: {type: u32, count: 16384}
launches:
  - {kernel: expand_frontier, grid: [256], block: [256], args: [16, frontier, degrees, targets, reached]}
outputs:
  reached: exact
