# A frame of 160 samples on each of 1280 lines.
ptx: signals.ptx
buffers:
  sent: {type: f32, count: 368640, init: {uniform: [-1, 1], seed: 1}}
  heard: {type: f32, count: 204800, init: {uniform: [-1, 1], seed: 2}}
  taps: {type: f32, count: 163840, init: {uniform: [-0.05, 0.05], seed: 3}}
  cleaned: {type: f32, count: 204800}
launches:
  - kernel: cancel_echoes
    grid: [320]
    block: [32, 4]
    args: [0.5, sent, heard, taps, cleaned]
outputs:
  taps: exact
  cleaned: exact
