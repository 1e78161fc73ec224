# Each of 16384 queries' largest product with 1024 keys, of width 128.
# Triton 3.6.0 for sm_90: BM=64, BN=64, D=128, num_warps=4, num_stages=3
ptx: best_matches.ptx
buffers:
  queries: {type: f16, count: 2097152, init: {uniform: [-1, 1], seed: 1}}
  keys: {type: f16, count: 131072, init: {uniform: [-1, 1], seed: 2}}
  best: {type: f32, count: 16384}
launches:
  - kernel: best_matches
    grid: [256]
    block: [128]
    shared: 65536
    args: [queries, keys, best, 1024, null, null]
outputs:
  best: {rtol: 1.0e-05, atol: 0.0}
