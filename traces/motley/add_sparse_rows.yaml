# 192K rows of up to 16 entries in each matrix.
ptx: links.ptx
buffers:
  counts: {type: s32, count: 393216, init: {uniform: [0, 17], seed: 1}}
  a_gaps: {type: u8, count: 3145728, init: {uniform: [1, 9], seed: 2}}
  a: {type: f32, count: 3145728, init: {uniform: [-1, 1], seed: 3}}
  b_gaps: {type: u8, count: 3145728, init: {uniform: [1, 9], seed: 4}}
  b: {type: f32, count: 3145728, init: {uniform: [-1, 1], seed: 5}}
  columns: {type: s32, count: 6291456}
  sums: {type: f32, count: 6291456}
  lengths: {type: s32, count: 196608}
launches:
  - kernel: add_sparse_rows
    grid: [768]
    block: [256]
    args: [counts, a_gaps, a, b_gaps, b, columns, sums, lengths]
outputs:
  columns: exact
  sums: exact
  lengths: exact
