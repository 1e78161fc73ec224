# 3072 rows of 12-bit samples.
ptx: signals.ptx
buffers:
  samples: {type: s16, count: 6291456, init: {uniform: [-2048, 2048], seed: 1}}
  bands: {type: s32, count: 6291456}
launches:
  - {kernel: lift_wavelets, grid: [3072], block: [256], args: [samples, bands]}
outputs:
  bands: exact
