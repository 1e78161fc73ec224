# Two products of 2048 x 2048 x 256, joined by an exact GELU: a long epilogue.
# Triton 3.6.0 for sm_90: BM=128, BN=64, BK=64, num_warps=8, num_stages=3
ptx: gated_matmul.ptx
buffers:
  a: {type: bf16, count: 524288, init: {uniform: [-1, 1], seed: 1}}
  gate: {type: bf16, count: 524288, init: {uniform: [-1, 1], seed: 2}}
  up: {type: bf16, count: 524288, init: {uniform: [-1, 1], seed: 3}}
  residual: {type: bf16, count: 4194304, init: {uniform: [-1, 1], seed: 4}}
  c: {type: bf16, count: 4194304}
launches:
  - kernel: gated_matmul
    grid: [32, 16]
    block: [256]
    shared: 98304
    args: [a, gate, up, residual, c, 2048, 256, null, null]
outputs:
  c: {rtol: 0.008, atol: 0.0001}
