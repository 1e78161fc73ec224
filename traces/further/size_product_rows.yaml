# Two matrices of 32K rows, with 4 to 16 entries a row.
ptx: graphs.ptx
buffers:
  a_lengths: {type: s32, count: 32768, init: {uniform: [4, 17], seed: 1}}
  a_columns: {type: s32, count: 524288, init: {uniform: [0, 32768], seed: 2}}
  b_lengths: {type: s32, count: 32768, init: {uniform: [4, 17], seed: 3}}
  b_columns: {type: s32, count: 524288, init: {uniform: [0, 32768], seed: 4}}
  lengths: {type: s32, count: 32768}
launches:
  - {kernel: size_product_rows, grid: [4096], block: [256], args: [a_lengths, a_columns, b_lengths, b_columns, lengths]}
outputs:
  lengths: exact
