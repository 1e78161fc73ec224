# 24K rows, with scores in units of 1/256.
ptx: rounding.ptx
buffers:
  scores: {type: s32, count: 12582912, init: {uniform: [-2048, 2048], seed: 1}}
  out: {type: u8, count: 12582912}
launches:
  - {kernel: softmax_integers, grid: [3072], block: [32, 8], args: [177, 24265352, 346, 62885, scores, out]}
outputs:
  out: exact
