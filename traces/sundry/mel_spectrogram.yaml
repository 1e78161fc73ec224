# 64 bands of 24K frames, by Fourier matrices. The tolerance allows for powers rounded to f16.
# Triton 3.6.0 for sm_90: FRAMES=64, SIZE=512, T=64, num_warps=4, num_stages=3
ptx: mel_spectrogram.ptx
buffers:
  sound: {type: f16, count: 3932672, init: {uniform: [-1, 1], seed: 1}}
  cosines: {type: f16, count: 131072, init: {uniform: [-1, 1], seed: 2}}
  sines: {type: f16, count: 131072, init: {uniform: [-1, 1], seed: 3}}
  filters: {type: f16, count: 16384, init: {uniform: [0, 0.1], seed: 4}}
  out: {type: f32, count: 1572864}
launches:
  - kernel: mel_spectrogram
    grid: [384]
    block: [128]
    shared: 73728
    args: [sound, cosines, sines, filters, out, 160, null, null]
outputs:
  out: {rtol: 0.0, atol: 0.0002}
