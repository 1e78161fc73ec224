# 128K words of 48 letters.
ptx: search.ptx
buffers:
  letter_masks: {type: u64, count: 32, init: {uniform: [0, 4611686018427387904], seed: 1}}
  words: {type: u8, count: 6291456, init: {uniform: [0, 26], seed: 2}}
  out: {type: s32, count: 131072}
launches:
  - {kernel: edit_distances, grid: [512], block: [256], args: [48, letter_masks, words, out]}
outputs:
  out: exact
