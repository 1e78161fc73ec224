# 512 tokens of bytes times 4096 x 4096 weights, packed four to a byte.
# Triton 3.6.0 for sm_90: BM=128, BN=64, BK=64, num_warps=4, num_stages=3
ptx: matmul_two_bits.ptx
buffers:
  x: {type: s8, count: 2097152, init: {uniform: [-127, 128], seed: 1}}
  w: {type: u8, count: 4194304, init: {uniform: [0, 256], seed: 2}}
  scales: {type: f32, count: 512, init: {uniform: [0.004, 0.008], seed: 3}}
  y: {type: bf16, count: 2097152}
launches:
  - kernel: matmul_two_bits
    grid: [64, 4]
    block: [128]
    shared: 110592
    args: [x, w, scales, y, 4096, 4096, null, null]
outputs:
  y: exact
