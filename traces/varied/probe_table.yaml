# 512K queries in a half-empty table of 4M slots.
ptx: search.ptx
buffers:
  table: {type: u32, count: 8388608, init: {uniform: [0, 128], seed: 1}}
  queries: {type: u32, count: 524288, init: {uniform: [0, 4294967296], seed: 2}}
  found: {type: u32, count: 524288}
launches:
  - {kernel: probe_table, grid: [2048], block: [256], args: [4194303, table, queries, found]}
outputs:
  found: exact
