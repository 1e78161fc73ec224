# 16K nodes with up to 16 sources each.
ptx: sparse.ptx
buffers:
  degrees: {type: s32, count: 16384, init: {uniform: [1, 17], seed: 1}}
  sources: {type: s32, count: 262144, init: {uniform: [0, 16384], seed: 2}}
  weights: {type: f32, count: 262144, init: {uniform: [0, 1], seed: 3}}
  features: {type: f32, count: 2097152, init: {uniform: [-1, 1], seed: 4}}
  out: {type: f32, count: 2097152}
launches:
  - {kernel: aggregate_features, grid: [2048], block: [256], args: [16, degrees, sources, weights, features, out]}
outputs:
  out: {rtol: 1.0e-5, atol: 1.0e-5}
