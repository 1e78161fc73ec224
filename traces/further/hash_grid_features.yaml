# Interpolates 96K points in 8 hashed grids, each twice as fine as the last.
# Triton 3.6.0 for sm_90: SLOTS=524288, POINTS=256, num_warps=4, num_stages=3
ptx: hash_grid_features.ptx
buffers:
  points: {type: f32, count: 294912, init: {uniform: [0, 1], seed: 1}}
  tables: {type: f16, count: 8388608, init: {uniform: [-1, 1], seed: 2}}
  out: {type: f16, count: 1572864}
launches:
  - kernel: hash_grid_features
    grid: [384, 8]
    block: [128]
    shared: 0
    args: [points, tables, out, 98304, null, null]
outputs:
  out: {rtol: 0.001, atol: 1.0e-06}
