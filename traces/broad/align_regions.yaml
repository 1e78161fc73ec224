# 250 regions in each of four maps of 128 x 128 pixels.
ptx: detectors.ptx
buffers:
  maps: {type: u8, count: 16777216, init: {uniform: [0, 256], seed: 1}}
  corners: {type: s16, count: 2000, init: {uniform: [0, 1700], seed: 2}}
  sizes: {type: s16, count: 2000, init: {uniform: [112, 448], seed: 3}}
  pooled: {type: u8, count: 12544000}
launches:
  - {kernel: align_regions, grid: [7, 1000], block: [32, 7], args: [128, 250, maps, corners, sizes, pooled]}
outputs:
  pooled: exact
