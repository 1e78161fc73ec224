# 1M vectors.
ptx: search.ptx
buffers:
  tables: {type: f32, count: 4096, init: {uniform: [0, 1], seed: 1}}
  codes: {type: u32, count: 4194304, init: {uniform: [0, 4294967296], seed: 2}}
  distances: {type: f32, count: 1048576}
launches:
  - {kernel: scan_codes, grid: [528], block: [256], args: [1048576, tables, codes, distances]}
outputs:
  distances: exact
