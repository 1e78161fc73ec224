# A product of bytes, 1536 x 3072 x 3072, plus a correction of rank 32 in f16. The tolerance allows
# for one rounding to f16.
# Triton 3.6.0 for sm_90: RANK=32, BM=128, BN=128, BK=128, num_warps=8, num_stages=3
ptx: matmul_corrected.ptx
buffers:
  x: {type: s8, count: 4718592, init: {uniform: [-127, 128], seed: 1}}
  weights: {type: s8, count: 9437184, init: {uniform: [-127, 128], seed: 2}}
  row_scales: {type: f32, count: 1536, init: {uniform: [0.005, 0.02], seed: 3}}
  column_scales: {type: f32, count: 3072, init: {uniform: [0.0001, 0.0004], seed: 4}}
  projected: {type: f16, count: 49152, init: {uniform: [-1, 1], seed: 5}}
  corrections: {type: f16, count: 98304, init: {uniform: [-0.25, 0.25], seed: 6}}
  out: {type: f16, count: 4718592}
launches:
  - kernel: matmul_corrected
    grid: [12, 24]
    block: [256]
    shared: 98304
    args: [x, weights, row_scales, column_scales, projected, corrections, out, 3072, 3072, null, null]
outputs:
  out: {rtol: 0.001, atol: 1.0e-05}
