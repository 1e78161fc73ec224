# 12 x 12 x 12 cells of 10 to 24 atoms.
ptx: atoms.ptx
buffers:
  counts: {type: s32, count: 1728, init: {uniform: [10, 25], seed: 1}}
  places: {type: f32, count: 221184, init: {uniform: [0, 1], seed: 2}}
  lists: {type: s32, count: 7077888}
  lengths: {type: s32, count: 55296}
launches:
  - {kernel: list_neighbours, grid: [12, 12, 12], block: [128], args: [128, counts, places, lists, lengths]}
outputs:
  lists: exact
  lengths: exact
