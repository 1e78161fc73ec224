# The best 4 of 64 experts for each of 16384 tokens.
# Triton 3.6.0 for sm_90: TOKENS=16, EXPERTS=64, TOP=4, num_warps=4, num_stages=3
ptx: route_tokens.ptx
buffers:
  logits: {type: f32, count: 1048576, init: {uniform: [-4, 4], seed: 1}}
  experts: {type: s32, count: 65536}
  weights: {type: f32, count: 65536}
launches:
  - kernel: route_tokens
    grid: [1024]
    block: [128]
    shared: 64
    args: [logits, experts, weights, null, null]
outputs:
  experts: exact
  weights: {rtol: 4.0e-06, atol: 0.0}
