# 448 problems, of up to 128 rounds.
ptx: links.ptx
buffers:
  benefits: {type: u8, count: 1835008, init: {uniform: [0, 256], seed: 1}}
  matches: {type: s32, count: 28672}
  prices: {type: s32, count: 28672}
launches:
  - {kernel: bid_for_objects, grid: [448], block: [32, 4], args: [128, 4, benefits, matches, prices]}
outputs:
  matches: exact
  prices: exact
