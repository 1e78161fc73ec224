# 512K records.
ptx: search.ptx
buffers:
  records: {type: u32, count: 4194304, init: {uniform: [0, 4294967296], seed: 1}}
  hashes: {type: u64, count: 524288}
launches:
  - {kernel: siphash_records, grid: [2048], block: [256], args: [12345, records, hashes]}
outputs:
  hashes: exact
