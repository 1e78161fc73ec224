# 120 thresholds for each of 64 tensors. The tolerance allows for approximate logarithms.
ptx: narrow.ptx
buffers:
  histograms: {type: s32, count: 131072, init: {uniform: [0, 400], seed: 1}}
  divergences: {type: f32, count: 7680}
launches:
  - {kernel: score_clipping, grid: [15, 64], block: [32, 8], args: [histograms, divergences]}
outputs:
  divergences: {rtol: 1e-4, atol: 1e-4}
