# 24 satellites over 20 periods of 16000 samples. The tolerance allows for approximate sines.
ptx: radio.ptx
buffers:
  samples: {type: s8, count: 640000, init: {uniform: [-32, 32], seed: 1}}
  codes: {type: s8, count: 24552, init: {uniform: [0, 2], seed: 2}}
  carrier_steps: {type: s32, count: 24, init: {uniform: [-1400000, 1400000], seed: 3}}
  delays: {type: s32, count: 24, init: {uniform: [0, 1072693248], seed: 4}}
  sums: {type: f32, count: 2880}
launches:
  - {kernel: track_satellites, grid: [24, 20], block: [256], args: [16000, samples, codes, carrier_steps, delays, sums]}
outputs:
  sums: {rtol: 1.0e-5, atol: 1.0e-5}
