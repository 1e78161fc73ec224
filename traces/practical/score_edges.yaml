# 32K nodes with 10 edges each.
ptx: sparse.ptx
buffers:
  targets: {type: s32, count: 327680, init: {uniform: [0, 32768], seed: 1}}
  features: {type: f32, count: 1048576, init: {uniform: [-1, 1], seed: 2}}
  scores: {type: f32, count: 327680}
launches:
  - {kernel: score_edges, grid: [10240], block: [256], args: [10, targets, features, scores]}
outputs:
  scores: {rtol: 1.0e-5, atol: 1.0e-5}
