# 384 codewords of 6144 bits.
ptx: antennas.ptx
buffers:
  received: {type: s8, count: 4718592, init: {uniform: [-31, 32], seed: 1}}
  priors: {type: s8, count: 2359296, init: {uniform: [-63, 64], seed: 2}}
  ends: {type: s16, count: 1179648, init: {uniform: [-100, 1], seed: 3}}
  extrinsic: {type: s8, count: 2359296}
launches:
  - {kernel: decode_turbo, grid: [6, 192], block: [64], args: [263, 480, received, priors, ends, extrinsic]}
outputs:
  extrinsic: exact
