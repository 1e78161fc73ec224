# 6M samples. The tolerance allows for products fused with sums.
ptx: signals.ptx
buffers:
  samples: {type: s16, count: 12582914, init: {uniform: [-20000, 20000], seed: 1}}
  audio: {type: f32, count: 1572864}
launches:
  - kernel: demodulate_fm
    grid: [6144]
    block: [256]
    args: [0.08, samples, audio]
outputs:
  audio: {rtol: 1.0e-6, atol: 3.0e-7}
