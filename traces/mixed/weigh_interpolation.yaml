# 128K rows of 6 to 26 entries, of which a quarter are coarse. The tolerance allows for products fused with sums.
ptx: preconditioners.ptx
buffers:
  lengths: {type: s32, count: 131072, init: {uniform: [6, 27], seed: 1}}
  offsets: {type: s16, count: 4194304, init: {uniform: [1, 4096], seed: 2}}
  values: {type: f64, count: 4194304, init: {uniform: [-1, 0.2], seed: 3}}
  diagonal: {type: f64, count: 131072, init: {uniform: [8, 12], seed: 4}}
  coarse_numbers: {type: s32, count: 135168, init: {uniform: [-98304, 32768], seed: 5}}
  counts: {type: s32, count: 131072}
  columns: {type: s32, count: 4194304}
  weights: {type: f64, count: 4194304}
launches:
  - kernel: weigh_interpolation
    grid: [4096]
    block: [8, 32]
    args: [0.25, lengths, offsets, values, diagonal, coarse_numbers, counts, columns, weights]
outputs:
  counts: exact
  columns: exact
  weights: {rtol: 1e-13, atol: 0}
