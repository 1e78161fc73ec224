# 640K queries in a B+ tree of 16M keys, which holds half of them.
ptx: storage.ptx
buffers:
  level0: {type: u32, count: 16, init: {iota: [0, 2097152]}}
  level1: {type: u32, count: 256, init: {iota: [0, 131072]}}
  level2: {type: u32, count: 4096, init: {iota: [0, 8192]}}
  level3: {type: u32, count: 65536, init: {iota: [0, 512]}}
  level4: {type: u32, count: 1048576, init: {iota: [0, 32]}}
  level5: {type: u32, count: 16777216, init: {iota: [0, 2]}}
  values: {type: s32, count: 16777216, init: {uniform: [0, 1000000000], seed: 7}}
  queries: {type: u32, count: 655360, init: {uniform: [0, 33554432], seed: 8}}
  found: {type: s32, count: 655360}
launches:
  - kernel: look_up_in_tree
    grid: [10240]
    block: [256]
    args: [{struct: [level0, level1, level2, level3, level4, level5]}, values, queries, found]
outputs:
  found: exact
