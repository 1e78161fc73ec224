# 56K leaves.
ptx: retrieval.ptx
buffers:
  constants: {type: u32, count: 157, init: {uniform: [0, 2013265921], seed: 1}}
  columns: {type: u32, count: 917504, init: {uniform: [0, 2013265921], seed: 2}}
  digests: {type: u32, count: 458752}
launches:
  - {kernel: poseidon_leaves, grid: [448], block: [128], args: [constants, columns, digests]}
outputs:
  digests: exact
