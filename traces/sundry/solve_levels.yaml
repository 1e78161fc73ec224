# 640 subdomains of 1536 rows.
ptx: networks.ptx
buffers:
  lengths: {type: u8, count: 983040, init: {uniform: [2, 7], seed: 1}}
  reaches: {type: u8, count: 5898240, init: {uniform: [0, 256], seed: 2}}
  values: {type: f64, count: 5898240, init: {uniform: [-0.25, 0.25], seed: 3}}
  known: {type: f64, count: 163840, init: {uniform: [-1, 1], seed: 4}}
  b: {type: f64, count: 983040, init: {uniform: [-1, 1], seed: 5}}
  x: {type: f64, count: 983040}
launches:
  - {kernel: solve_levels, grid: [640], block: [128], args: [lengths, reaches, values, known, b, x]}
outputs:
  x: exact
