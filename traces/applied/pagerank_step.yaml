# 256K nodes with up to 16 random sources each.
ptx: data.ptx
buffers:
  degrees: {type: s32, count: 262144, init: {uniform: [1, 17], seed: 1}}
  sources: {type: s32, count: 4194304, init: {uniform: [0, 262144], seed: 2}}
  shares: {type: f32, count: 262144, init: {uniform: [0, 1], seed: 3}}
  ranks: {type: f32, count: 262144}
launches:
  - {kernel: pagerank_step, grid: [1024], block: [256], args: [262144, degrees, sources, shares, ranks]}
outputs:
  ranks: {rtol: 1.0e-5, atol: 1.0e-5}
