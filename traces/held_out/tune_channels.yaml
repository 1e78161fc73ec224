# Down-converts eight channels from 768K samples. The taps are random. The tolerance allows for approximate sines.
ptx: sensors.ptx
buffers:
  samples: {type: s16, count: 1572976, init: {uniform: [-32768, 32768], seed: 1}}
  phase_steps: {type: u32, count: 8, init: {uniform: [0, 4294967296], seed: 2}}
  filter: {type: f32, count: 64, init: {uniform: [-0.1, 0.1], seed: 3}}
  channels: {type: f32, count: 1572864}
launches:
  - {kernel: tune_channels, grid: [768, 8], block: [128], args: [98304, samples, phase_steps, filter, channels]}
outputs:
  channels: {rtol: 1e-5, atol: 5e-6}
