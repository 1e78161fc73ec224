# Four taps along 2048 times in each of 2048 channels, then SiLU.
# Triton 3.6.0 for sm_90: TIMES=16, CHANNELS=128, num_warps=4, num_stages=3
ptx: causal_convolution.ptx
buffers:
  x: {type: bf16, count: 4194304, init: {uniform: [-1, 1], seed: 1}}
  taps: {type: f32, count: 8192, init: {uniform: [-1, 1], seed: 2}}
  out: {type: bf16, count: 4194304}
launches:
  - kernel: causal_convolution
    grid: [16, 128]
    block: [128]
    shared: 512
    args: [x, taps, out, 2048, null, null]
outputs:
  out: {rtol: 0.008, atol: 1.0e-06}
