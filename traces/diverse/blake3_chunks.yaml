# 28 MiB.
ptx: digests.ptx
buffers:
  key: {type: u32, count: 8, init: {uniform: [0, 4294967296], seed: 1}}
  data: {type: u32, count: 7340032, init: {uniform: [0, 4294967296], seed: 2}}
  leaves: {type: u32, count: 229376}
launches:
  - {kernel: blake3_chunks, grid: [448], block: [64], args: [key, data, leaves]}
outputs:
  leaves: exact
