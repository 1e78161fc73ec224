# 768K keys in 16 levels, of 16 MiB in all. The bits and the counts are random.
ptx: keys.ptx
buffers:
  bitmaps: {type: u32, count: 4194304, init: {uniform: [0, 4294967296], seed: 1}}
  keys: {type: u64, count: 786432, init: {uniform: [0, 18446744073709551615], seed: 2}}
  numbers: {type: s32, count: 786432}
launches:
  - {kernel: look_up_perfect_hash, grid: [3072], block: [256], args: [262144, 16, bitmaps, keys, numbers]}
outputs:
  numbers: exact
