# 2M rows, of which 27% are in range.
ptx: data.ptx
buffers:
  days: {type: s32, count: 2097152, init: {uniform: [0, 365], seed: 1}}
  groups: {type: u8, count: 2097152, init: {uniform: [0, 16], seed: 2}}
  quantities: {type: s32, count: 2097152, init: {uniform: [1, 50], seed: 3}}
  prices: {type: s64, count: 2097152, init: {uniform: [1, 100000], seed: 4}}
  totals: {type: u64, count: 16}
launches:
  - {kernel: group_totals, grid: [528], block: [512], args: [2097152, days, groups, quantities, prices, totals]}
outputs:
  totals: exact
