# 64 trials of 4096 samples, from 192 channels.
ptx: signals.ptx
buffers:
  delays: {type: f32, count: 192, init: {uniform: [0, 1], seed: 1}}
  powers: {type: u8, count: 983040, init: {uniform: [0, 256], seed: 2}}
  out: {type: u32, count: 262144}
launches:
  - kernel: dedisperse
    grid: [16, 8]
    block: [256]
    args: [192, 5120, 16.0, delays, powers, out]
outputs:
  out: exact
