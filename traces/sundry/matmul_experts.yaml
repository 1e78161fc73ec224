# 2048 slots of tokens go to 16 experts of 1536 x 2048 bytes. A negative token is padding.
# Triton 3.6.0 for sm_90: BM=64, BN=128, BK=128, num_warps=4, num_stages=3
ptx: matmul_experts.ptx
buffers:
  x: {type: s8, count: 2097152, init: {uniform: [-127, 128], seed: 1}}
  x_scales: {type: f32, count: 1024, init: {uniform: [0.004, 0.008], seed: 2}}
  tokens: {type: s32, count: 2048, init: {uniform: [-128, 1024], seed: 3}}
  experts: {type: s32, count: 32, init: {uniform: [0, 16], seed: 4}}
  w: {type: s8, count: 50331648, init: {uniform: [-127, 128], seed: 5}}
  w_scales: {type: f32, count: 24576, init: {uniform: [0.004, 0.008], seed: 6}}
  y: {type: bf16, count: 3145728}
launches:
  - kernel: matmul_experts
    grid: [12, 32]
    block: [128]
    shared: 73728
    args: [x, x_scales, tokens, experts, w, w_scales, y, 1536, 2048, null, null]
outputs:
  y: exact
