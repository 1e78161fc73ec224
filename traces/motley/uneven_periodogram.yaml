# Spectra of 96 unevenly sampled stars. The tolerance allows for approximate division and sines.
# Triton 3.6.0 for sm_90: TONES=128, num_warps=4, num_stages=3
ptx: uneven_periodogram.ptx
buffers:
  times: {type: f32, count: 12288, init: {uniform: [0, 90], seed: 1}}
  values: {type: f32, count: 12288, init: {uniform: [-1, 1], seed: 2}}
  powers: {type: f32, count: 49152}
launches:
  - kernel: uneven_periodogram
    grid: [4, 96]
    block: [128]
    shared: 0
    args: [times, values, powers, 128, 0.01, null, null]
outputs:
  powers: {rtol: 1.0e-05, atol: 1.0e-05}
