# 64K documents of 48 features, and 48 trees.
ptx: retrieval.ptx
buffers:
  tested: {type: u8, count: 12240, init: {uniform: [0, 54], seed: 1}}
  values: {type: f32, count: 12240, init: {uniform: [-1, 1], seed: 2}}
  features: {type: f32, count: 3145728, init: {uniform: [-1, 1], seed: 3}}
  scores: {type: f32, count: 65536}
launches:
  - {kernel: rank_by_trees, grid: [512], block: [128], args: [48, tested, values, features, scores]}
outputs:
  scores: exact
