# 32K frames. The tolerance allows for products fused with sums.
ptx: telephony.ptx
buffers:
  sound: {type: s16, count: 8388608, init: {uniform: [-8000, 8000], seed: 1}}
  window: {type: f32, count: 256, init: {uniform: [0.1, 1], seed: 2}}
  coefficients: {type: f32, count: 393216}
  residuals: {type: f32, count: 32768}
launches:
  - {kernel: fit_predictors, grid: [1024], block: [32, 4], args: [sound, window, coefficients, residuals]}
outputs:
  coefficients: {rtol: 1e-5, atol: 2e-6}
  residuals: {rtol: 1e-5, atol: 0}
