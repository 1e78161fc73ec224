# 3M entries, about 16 a row, in 192K columns. The tolerance allows for the order of the atomics.
ptx: networks.ptx
buffers:
  first_rows: {type: s32, count: 12288, init: {iota: [0, 16]}}
  tags: {type: u32, count: 3145728, init: {uniform: [0, 3145728], seed: 2}}
  values: {type: f64, count: 3145728, init: {uniform: [-1, 1], seed: 3}}
  x: {type: f64, count: 196608, init: {uniform: [-1, 1], seed: 4}}
  y: {type: f64, count: 196864}
launches:
  - {kernel: spmv_segments, grid: [1536], block: [256], args: [first_rows, tags, values, x, y]}
outputs:
  y: {rtol: 1.0e-14, atol: 1.0e-14}
