# 1280K packets, and 256K nodes. The links are random, so nodes may share children.
ptx: puzzles.ptx
buffers:
  roots: {type: s32, count: 65536, init: {uniform: [-65536, 262144], seed: 1}}
  bitmaps: {type: u64, count: 524416, init: {uniform: [0, 18446744073709551615], seed: 2}}
  firsts: {type: s32, count: 524416, init: {uniform: [0, 262144], seed: 3}}
  leaves: {type: u16, count: 262208, init: {uniform: [0, 1024], seed: 4}}
  networks: {type: u64, count: 1310720, init: {uniform: [0, 18446744073709551615], seed: 5}}
  hops: {type: u16, count: 1310720}
launches:
  - {kernel: match_routes, grid: [5120], block: [256], args: [roots, bitmaps, firsts, leaves, networks, hops]}
outputs:
  hops: exact
