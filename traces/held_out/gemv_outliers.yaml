# A vector times 14336 rows of 4096 four-bit weights, with 4 to 40 outliers a row.
ptx: narrow.ptx
buffers:
  codes: {type: u32, count: 7340032, init: {uniform: [0, 4294967296], seed: 1}}
  levels: {type: f16, count: 229376, init: {uniform: [-0.05, 0.05], seed: 2}}
  counts: {type: s32, count: 14336, init: {uniform: [4, 41], seed: 3}}
  columns: {type: u16, count: 573440, init: {uniform: [0, 4096], seed: 4}}
  outliers: {type: f16, count: 573440, init: {uniform: [-0.5, 0.5], seed: 5}}
  x: {type: f16, count: 4096, init: {uniform: [-1, 1], seed: 6}}
  y: {type: f32, count: 14336}
launches:
  - kernel: gemv_outliers
    grid: [1792]
    block: [32, 8]
    args: [4096, 40, codes, levels, counts, columns, outliers, x, y]
outputs:
  y: exact
