# 4096 x 1536 x 4096, where each row of 64 x 64 blocks on the left has only 4 to 16.
# Triton 3.6.0 for sm_90: PITCH=16, SIDE=64, BN=128, num_warps=4, num_stages=3
ptx: matmul_sparse_blocks.ptx
buffers:
  lengths: {type: s32, count: 64, init: {uniform: [4, 17], seed: 1}}
  places: {type: s32, count: 1024, init: {uniform: [0, 64], seed: 2}}
  blocks: {type: f16, count: 4194304, init: {uniform: [-1, 1], seed: 3}}
  b: {type: f16, count: 6291456, init: {uniform: [-1, 1], seed: 4}}
  c: {type: f16, count: 6291456}
launches:
  - kernel: matmul_sparse_blocks
    grid: [12, 64]
    block: [128]
    shared: 49156
    args: [lengths, places, blocks, b, c, 1536, null, null]
outputs:
  c: {rtol: 0.001, atol: 0.001}
