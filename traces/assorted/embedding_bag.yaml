# 16384 sums of 20 random rows of a 32 MiB table.
ptx: movement.ptx
buffers:
  ids: {type: s32, count: 327680, init: {uniform: [0, 131072], seed: 1}}
  table: {type: f32, count: 8388608, init: {uniform: [-1, 1], seed: 2}}
  out: {type: f32, count: 1048576}
launches:
  - {kernel: embedding_bag, grid: [1024], block: [16, 16], args: [20, ids, table, out]}
outputs:
  out: exact
