# 128K blocks of 64 bytes.
ptx: search.ptx
buffers:
  constants: {type: u32, count: 64, init: {uniform: [0, 4294967296], seed: 1}}
  blocks: {type: u32, count: 2097152, init: {uniform: [0, 4294967296], seed: 2}}
  digests: {type: u32, count: 1048576}
launches:
  - {kernel: compress_blocks, grid: [512], block: [256], args: [constants, blocks, digests]}
outputs:
  digests: exact
