# 768K keys inserted into a hash set of 2M slots.
ptx: movement.ptx
buffers:
  keys: {type: u32, count: 786432, init: {uniform: [1, 4000000], seed: 1}}
  slots: {type: u32, count: 2097152}
  distinct: {type: u32, count: 1}
launches:
  - {kernel: count_distinct, grid: [3072], block: [256], args: [786432, 2097151, keys, slots, distinct]}
outputs:
  distinct: exact
