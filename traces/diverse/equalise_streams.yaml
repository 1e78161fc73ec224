# Six symbols on each of 160K subcarriers. The tolerance allows for one rounding to f16.
ptx: telephony.ptx
buffers:
  channels: {type: f16, count: 10485760, init: {uniform: [-1, 1], seed: 1}}
  received: {type: f16, count: 15728640, init: {uniform: [-1, 1], seed: 2}}
  streams: {type: f16, count: 7864320}
launches:
  - {kernel: equalise_streams, grid: [1280], block: [128], args: [6, 0.1, channels, received, streams]}
outputs:
  streams: {rtol: 1e-3, atol: 1e-5}
