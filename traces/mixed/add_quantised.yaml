# 12M activations.
ptx: narrow.ptx
buffers:
  a: {type: u8, count: 12582912, init: {uniform: [0, 256], seed: 1}}
  b: {type: u8, count: 12582912, init: {uniform: [0, 256], seed: 2}}
  sums: {type: u8, count: 12582912}
launches:
  - kernel: add_quantised
    grid: [3072]
    block: [256]
    args: [121, 1073741824, 134, 790000000, 7, 1500000000, 17, a, b, sums]
outputs:
  sums: exact
