# 14336 x 4096 weights in bytes, skipping the smaller half of the inputs. The tolerance allows for
# the order of the float atomics.
# Triton 3.6.0 for sm_90: GROUP=128, BN=512, num_warps=4, num_stages=3
ptx: gemv_active_inputs.ptx
buffers:
  x: {type: f16, count: 4096, init: {uniform: [-1, 1], seed: 1}}
  weights: {type: s8, count: 58720256, init: {uniform: [-127, 128], seed: 2}}
  scales: {type: f32, count: 458752, init: {uniform: [0.0001, 0.0003], seed: 3}}
  y: {type: f32, count: 14336}
launches:
  - kernel: gemv_active_inputs
    grid: [28, 32]
    block: [128]
    shared: 0
    args: [x, weights, scales, y, 14336, 0.5, null, null]
outputs:
  y: {rtol: 1.0e-05, atol: 5.0e-06}
