# Linear attention with a decay for each head, by chunks: 192 heads over 768 tokens. The tolerance
# allows for ex2.approx and for scores and states rounded to f16.
# Triton 3.6.0 for sm_90: D=64, CHUNK=64, num_warps=4, num_stages=3
ptx: retain_chunks.ptx
buffers:
  queries: {type: f16, count: 9437184, init: {uniform: [-0.125, 0.125], seed: 1}}
  keys: {type: f16, count: 9437184, init: {uniform: [-1, 1], seed: 2}}
  values: {type: f16, count: 9437184, init: {uniform: [-1, 1], seed: 3}}
  log_decays: {type: f32, count: 192, init: {uniform: [-0.1, -0.01], seed: 4}}
  out: {type: f16, count: 9437184}
launches:
  - kernel: retain_chunks
    grid: [192]
    block: [128]
    shared: 73728
    args: [queries, keys, values, log_decays, out, 768, null, null]
outputs:
  out: {rtol: 0.002, atol: 0.002}
