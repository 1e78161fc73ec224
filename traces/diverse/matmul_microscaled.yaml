# bf16 by MXFP4 weights, 128 x 8192 x 2560. The tolerance allows for one rounding to bf16.
# Triton 3.6.0 for sm_90: BM=128, BN=64, BK=128, num_warps=4, num_stages=3
ptx: matmul_microscaled.ptx
buffers:
  x: {type: bf16, count: 327680, init: {uniform: [-1, 1], seed: 1}}
  w: {type: u8, count: 10485760, init: {uniform: [0, 256], seed: 2}}
  exponents: {type: u8, count: 655360, init: {uniform: [119, 123], seed: 3}}
  y: {type: bf16, count: 1048576}
launches:
  - kernel: matmul_microscaled
    grid: [1, 128]
    block: [128]
    shared: 40960
    args: [x, w, exponents, y, 8192, 2560, null, null]
outputs:
  y: {rtol: 0.008, atol: 0.0002}
