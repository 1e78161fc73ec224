# 64K packets of 64 to 256 bytes, and 2048 states.
ptx: lookup.ptx
buffers:
  byte_classes: {type: u8, count: 256, init: {uniform: [0, 32], seed: 1}}
  transitions: {type: u16, count: 65536, init: {uniform: [0, 2048], seed: 2}}
  lengths: {type: s32, count: 65536, init: {uniform: [16, 65], seed: 3}}
  packets: {type: u32, count: 4194304, init: {uniform: [0, 4294967296], seed: 4}}
  matches: {type: s32, count: 131072}
launches:
  - kernel: scan_packets
    grid: [512]
    block: [128]
    args: [64, 8, byte_classes, transitions, lengths, packets, matches]
outputs:
  matches: exact
