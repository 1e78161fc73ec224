# 96K queries of up to 64 visits, in 512K points. The points are random, so the tree is not sorted.
ptx: lookup.ptx
buffers:
  tree: {type: f32, count: 2097152, init: {uniform: [0, 1], seed: 1}}
  queries: {type: f32, count: 393216, init: {uniform: [0, 1], seed: 2}}
  nearest: {type: s32, count: 98304}
launches:
  - kernel: descend_kd_tree
    grid: [768]
    block: [128]
    args: [524288, 64, tree, queries, nearest]
outputs:
  nearest: exact
