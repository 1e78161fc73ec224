# The gradients of causal attention's keys and values: 24 heads over 1024 tokens. The forward pass's
# totals are random. The tolerance allows for ex2.approx and for weights rounded to f16.
# Triton 3.6.0 for sm_90: D=64, BM=64, BN=64, num_warps=4, num_stages=3
ptx: attention_key_gradients.ptx
buffers:
  queries: {type: f16, count: 1572864, init: {uniform: [-1, 1], seed: 1}}
  keys: {type: f16, count: 1572864, init: {uniform: [-1, 1], seed: 2}}
  values: {type: f16, count: 1572864, init: {uniform: [-1, 1], seed: 3}}
  upstream: {type: f16, count: 1572864, init: {uniform: [-1, 1], seed: 4}}
  log_masses: {type: f32, count: 24576, init: {uniform: [4, 7], seed: 5}}
  deltas: {type: f32, count: 24576, init: {uniform: [-0.5, 0.5], seed: 6}}
  key_gradients: {type: f16, count: 1572864}
  value_gradients: {type: f16, count: 1572864}
launches:
  - kernel: attention_key_gradients
    grid: [16, 24]
    block: [128]
    shared: 66560
    args: [queries, keys, values, upstream, log_masses, deltas, key_gradients, value_gradients, 1024, 0.125, null, null]
outputs:
  key_gradients: {rtol: 0.002, atol: 0.0001}
  value_gradients: {rtol: 0.002, atol: 0.0001}
