# The gradient of layer normalisation, for 2048 rows of 2048.
# Triton 3.6.0 for sm_90: WIDTH=2048, num_warps=8, num_stages=3
ptx: layernorm_backward.ptx
buffers:
  x: {type: f16, count: 4194304, init: {uniform: [-1, 1], seed: 1}}
  dy: {type: f16, count: 4194304, init: {uniform: [-1, 1], seed: 2}}
  gain: {type: f32, count: 2048, init: {uniform: [0.5, 1.5], seed: 3}}
  means: {type: f32, count: 2048, init: {uniform: [-0.1, 0.1], seed: 4}}
  inverse_stds: {type: f32, count: 2048, init: {uniform: [1, 2], seed: 5}}
  dx: {type: f16, count: 4194304}
launches:
  - kernel: layernorm_backward
    grid: [2048]
    block: [256]
    shared: 32
    args: [x, dy, gain, means, inverse_stds, dx, null, null]
outputs:
  dx: {rtol: 0.001, atol: 2.0e-06}
