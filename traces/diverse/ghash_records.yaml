# 30K records of 8 to 40 blocks. The tables are random, not the multiples of a key.
ptx: digests.ptx
buffers:
  multiples: {type: u32, count: 2048, init: {uniform: [0, 4294967296], seed: 1}}
  lengths: {type: s32, count: 30720, init: {uniform: [8, 41], seed: 2}}
  blocks: {type: u32, count: 4915200, init: {uniform: [0, 4294967296], seed: 3}}
  tags: {type: u32, count: 122880}
launches:
  - {kernel: ghash_records, grid: [240], block: [128], args: [40, multiples, lengths, blocks, tags]}
outputs:
  tags: exact
