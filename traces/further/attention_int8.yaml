# 24 heads over 1024 tokens, with queries and keys in bytes. The tolerance allows for ex2.approx.
# Triton 3.6.0 for sm_90: BM=128, BN=64, D=64, num_warps=8, num_stages=3
ptx: attention_int8.ptx
buffers:
  q: {type: s8, count: 1572864, init: {uniform: [-127, 128], seed: 1}}
  k: {type: s8, count: 1572864, init: {uniform: [-127, 128], seed: 2}}
  v: {type: f16, count: 1572864, init: {uniform: [-1, 1], seed: 3}}
  q_scales: {type: f32, count: 192, init: {uniform: [0.004, 0.008], seed: 4}}
  k_scales: {type: f32, count: 384, init: {uniform: [0.004, 0.008], seed: 5}}
  out: {type: f16, count: 1572864}
launches:
  - kernel: attention_int8
    grid: [8, 24]
    block: [256]
    shared: 45064
    args: [q, k, v, q_scales, k_scales, out, 1024, null, null]
outputs:
  out: {rtol: 0.001, atol: 0.0002}
