# 1M rows go to 200 partitions. Strings have 4 to 31 letters, and start 31 bytes apart.
ptx: digests.ptx
buffers:
  numbers: {type: u64, count: 1048576, init: {uniform: [0, 10000000000], seed: 1}}
  starts: {type: s32, count: 1048576, init: {iota: [0, 31]}}
  lengths: {type: s32, count: 1048576, init: {uniform: [4, 32], seed: 3}}
  text: {type: u8, count: 32505864, init: {uniform: [97, 123], seed: 4}}
  choices: {type: u16, count: 1048576}
  counts: {type: s32, count: 200}
launches:
  - kernel: partition_strings
    grid: [1056]
    block: [256]
    shared: 800
    args: [1048576, 200, numbers, starts, lengths, text, choices, counts]
outputs:
  choices: exact
  counts: exact
