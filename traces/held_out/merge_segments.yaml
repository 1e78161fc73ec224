# Sorts 768 segments of 1792 keys by merging.
ptx: storage.ptx
buffers:
  keys: {type: s32, count: 1376256, init: {uniform: [0, 1000000000], seed: 1}}
  sorted: {type: s32, count: 1376256}
launches:
  - {kernel: merge_segments, grid: [768], block: [256], args: [keys, sorted]}
outputs:
  sorted: exact
