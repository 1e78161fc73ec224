# Group normalisation and SiLU of 24 images of 32 x 32, with 640 channels in 32 groups. The
# tolerance allows for one rounding to f16.
# Triton 3.6.0 for sm_90: GROUPS=32, CHANNELS=20, PIXELS=1024, num_warps=4, num_stages=3
ptx: normalise_groups.ptx
buffers:
  x: {type: f16, count: 15728640, init: {uniform: [-2, 3], seed: 1}}
  gains: {type: f32, count: 640, init: {uniform: [0.5, 1.5], seed: 2}}
  biases: {type: f32, count: 640, init: {uniform: [-0.5, 0.5], seed: 3}}
  out: {type: f16, count: 15728640}
launches:
  - kernel: normalise_groups
    grid: [768]
    block: [128]
    shared: 16
    args: [x, gains, biases, out, null, null]
outputs:
  out: {rtol: 0.001, atol: 1.0e-05}
