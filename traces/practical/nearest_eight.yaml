# 32K queries among 256 points.
ptx: search.ptx
buffers:
  queries: {type: f32, count: 131072, init: {uniform: [0, 1], seed: 1}}
  cloud: {type: f32, count: 1024, init: {uniform: [0, 1], seed: 2}}
  out: {type: f32, count: 262144}
launches:
  - {kernel: nearest_eight, grid: [256], block: [128], args: [256, queries, cloud, out]}
outputs:
  out: {rtol: 1.0e-5, atol: 1.0e-7}
