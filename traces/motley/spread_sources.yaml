# 128K active nodes of 512K, with 2 to 32 edges each.
ptx: links.ptx
buffers:
  active: {type: s32, count: 131072, init: {uniform: [0, 524288], seed: 1}}
  degrees: {type: s32, count: 524288, init: {uniform: [2, 33], seed: 2}}
  targets: {type: s32, count: 16777216, init: {uniform: [0, 524288], seed: 3}}
  frontier: {type: u64, count: 524288, init: {uniform: [0, 9223372036854775807], seed: 4}}
  seen: {type: u64, count: 524288, init: {uniform: [0, 9223372036854775807], seed: 5}}
  next: {type: u64, count: 524288}
launches:
  - kernel: spread_sources
    grid: [4096]
    block: [256]
    args: [32, active, degrees, targets, frontier, seen, next]
outputs:
  next: exact
