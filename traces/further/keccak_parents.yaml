# 96K parents of two 32-byte digests.
ptx: lookup.ptx
buffers:
  children: {type: u32, count: 1572864, init: {uniform: [0, 4294967296], seed: 1}}
  parents: {type: u32, count: 786432}
launches:
  - {kernel: keccak_parents, grid: [768], block: [128], args: [children, parents]}
outputs:
  parents: exact
