# 64 symbols on each of 32K channels.
ptx: receivers.ptx
buffers:
  samples: {type: s16, count: 17825792, init: {uniform: [-2048, 2048], seed: 1}}
  times: {type: s32, count: 32768, init: {uniform: [65536, 327680], seed: 2}}
  symbols: {type: f32, count: 4194304}
launches:
  - {kernel: recover_timing, grid: [256], block: [128], args: [64, 0.001, 0.00002, samples, times, symbols]}
outputs:
  times: exact
  symbols: exact
