# 40 MiB, with a boundary every 2 KiB on average.
ptx: lookup.ptx
buffers:
  gears: {type: u32, count: 256, init: {uniform: [0, 4294967296], seed: 1}}
  data: {type: u32, count: 10485760, init: {uniform: [0, 4294967296], seed: 2}}
  marks: {type: u32, count: 1310720}
launches:
  - {kernel: chunk_boundaries, grid: [1280], block: [256], args: [0xffe00000, gears, data, marks]}
outputs:
  marks: exact
