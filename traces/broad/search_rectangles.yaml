# 24K windows among 1M rectangles.
ptx: finders.ptx
buffers:
  corners: {type: u8, count: 2164800, init: {uniform: [0, 208], seed: 1}}
  extents: {type: u8, count: 2164800, init: {uniform: [28, 49], seed: 2}}
  origins: {type: s32, count: 49152, init: {uniform: [100000000, 900000000], seed: 3}}
  spans: {type: s32, count: 49152, init: {uniform: [1000000, 20000000], seed: 4}}
  counts: {type: s32, count: 24576}
launches:
  - {kernel: search_rectangles, grid: [6144], block: [32, 4], args: [corners, extents, origins, spans, counts]}
outputs:
  counts: exact
