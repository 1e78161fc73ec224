# 768 partitions, of about 1800 and 5000 rows. A key keeps only the bits that did not choose its partition.
ptx: digests.ptx
buffers:
  build_sizes: {type: s32, count: 768, init: {uniform: [1536, 2049], seed: 1}}
  build: {type: u32, count: 3145728, init: {uniform: [0, 4096], seed: 2}}
  probe_sizes: {type: s32, count: 768, init: {uniform: [4096, 6145], seed: 3}}
  probe: {type: u32, count: 9437184, init: {uniform: [0, 4096], seed: 4}}
  matches: {type: u32, count: 768}
  totals: {type: u64, count: 768}
launches:
  - kernel: join_partitions
    grid: [768]
    block: [512]
    args: [6144, build_sizes, build, probe_sizes, probe, matches, totals]
outputs:
  matches: exact
  totals: exact
