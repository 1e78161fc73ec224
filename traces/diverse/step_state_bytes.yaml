# A decoding step of a state-space layer whose state is kept in bytes: 32 sequences of 80 heads. The
# tolerance allows for products fused with sums.
# Triton 3.6.0 for sm_90: ROWS=64, N=128, num_warps=4, num_stages=3
ptx: step_state_bytes.ptx
buffers:
  states: {type: s8, count: 20971520, init: {uniform: [-127, 128], seed: 1}}
  scales: {type: f32, count: 163840, init: {uniform: [0.004, 0.016], seed: 2}}
  decays: {type: f32, count: 2560, init: {uniform: [0.8, 1], seed: 3}}
  x: {type: bf16, count: 163840, init: {uniform: [-1, 1], seed: 4}}
  b: {type: bf16, count: 4096, init: {uniform: [-1, 1], seed: 5}}
  c: {type: bf16, count: 4096, init: {uniform: [-1, 1], seed: 6}}
  next_states: {type: s8, count: 20971520}
  next_scales: {type: f32, count: 163840}
  y: {type: f32, count: 163840}
launches:
  - kernel: step_state_bytes
    grid: [80, 32]
    block: [128]
    shared: 256
    args: [states, scales, decays, x, b, c, next_states, next_scales, y, null, null]
outputs:
  next_states: exact
  next_scales: exact
  y: {rtol: 1.0e-05, atol: 2.0e-05}
