# 64K edges among 64K nodes of degree 32.
ptx: sparse.ptx
buffers:
  edges: {type: s32, count: 131072, init: {uniform: [0, 65536], seed: 1}}
  gaps: {type: u8, count: 2097152, init: {uniform: [1, 8], seed: 2}}
  counts: {type: s32, count: 65536}
launches:
  - {kernel: common_neighbours, grid: [512], block: [128], args: [32, edges, gaps, counts]}
outputs:
  counts: exact
