# A memory polynomial undoes the distortion of 32 amplifiers, over 60K samples each. The tolerance
# allows for products fused with sums.
# Triton 3.6.0 for sm_90: TAPS=5, ORDERS=4, TIMES=1024, num_warps=4, num_stages=3
ptx: predistort_samples.ptx
buffers:
  samples: {type: s32, count: 1966080, init: {uniform: [-2147483648, 2147483647], seed: 1}}
  terms: {type: f32, count: 1280, init: {uniform: [-0.1, 0.1], seed: 2}}
  out: {type: f32, count: 3932160}
launches:
  - kernel: predistort_samples
    grid: [60, 32]
    block: [128]
    shared: 2048
    args: [samples, terms, out, 61440, null, null]
outputs:
  out: {rtol: 1.0e-05, atol: 5.0e-06}
