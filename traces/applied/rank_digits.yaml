# One pass of a radix sort over 4M keys.
ptx: data.ptx
buffers:
  keys: {type: u32, count: 4194304, init: {uniform: [0, 4000000000], seed: 1}}
  ranks: {type: u16, count: 4194304}
  counts: {type: u32, count: 524288}
launches:
  - {kernel: rank_digits, grid: [2048], block: [256], args: [8, keys, ranks, counts]}
outputs:
  ranks: exact
  counts: exact
