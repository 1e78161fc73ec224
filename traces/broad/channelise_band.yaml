# A polyphase filter bank splits 4M samples into 64 channels. The window and the Fourier matrix are
# random. The tolerance allows for one rounding to f16.
# Triton 3.6.0 for sm_90: TAPS=8, N=64, FRAMES=64, num_warps=4, num_stages=3
ptx: channelise_band.ptx
buffers:
  samples: {type: s16, count: 4194816, init: {uniform: [-32768, 32768], seed: 1}}
  window: {type: f32, count: 512, init: {uniform: [-0.002, 0.002], seed: 2}}
  fourier: {type: f16, count: 8192, init: {uniform: [-1, 1], seed: 3}}
  out: {type: f16, count: 8388608}
launches:
  - kernel: channelise_band
    grid: [1024]
    block: [128]
    shared: 32768
    args: [samples, window, fourier, out, null, null]
outputs:
  out: {rtol: 0.001, atol: 0.0001}
