# The main phase of blocked Floyd-Warshall: 2048 nodes and 64 pivots.
# Triton 3.6.0 for sm_90: T=64, num_warps=4, num_stages=3
ptx: relax_through_pivots.ptx
buffers:
  distances: {type: s32, count: 4194304, init: {uniform: [1, 400], seed: 1}}
  to_pivots: {type: s32, count: 131072, init: {uniform: [1, 1000], seed: 2}}
  from_pivots: {type: s32, count: 131072, init: {uniform: [1, 1000], seed: 3}}
launches:
  - kernel: relax_through_pivots
    grid: [32, 32]
    block: [128]
    shared: 0
    args: [distances, to_pivots, from_pivots, 2048, 64, null, null]
outputs:
  distances: exact
