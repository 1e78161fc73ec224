# 256K keys into 4 MiB.
ptx: search.ptx
buffers:
  keys: {type: u64, count: 262144, init: {uniform: [0, 4611686018427387904], seed: 1}}
  filter: {type: u32, count: 1048576}
launches:
  - {kernel: fill_bloom_filter, grid: [1024], block: [256], args: [131072, keys, filter]}
outputs:
  filter: exact
