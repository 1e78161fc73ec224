# 32K descriptors against 192.
ptx: search.ptx
buffers:
  own: {type: u32, count: 262144, init: {uniform: [0, 4294967296], seed: 1}}
  other: {type: u32, count: 1536, init: {uniform: [0, 4294967296], seed: 2}}
  best: {type: s32, count: 65536}
launches:
  - {kernel: match_descriptors, grid: [256], block: [128], args: [192, own, other, best]}
outputs:
  best: exact
