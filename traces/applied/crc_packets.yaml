# 64K packets of 256 bytes.
ptx: data.ptx
buffers:
  packets: {type: u32, count: 4194304, init: {uniform: [0, 4000000000], seed: 1}}
  sums: {type: u32, count: 65536}
launches:
  - {kernel: crc_packets, grid: [256], block: [256], args: [64, packets, sums]}
outputs:
  sums: exact
