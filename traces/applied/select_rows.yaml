# A quarter of 2M values.
ptx: data.ptx
buffers:
  values: {type: s32, count: 2097152, init: {uniform: [0, 1000], seed: 1}}
  count: {type: s32, count: 1}
  chosen: {type: s32, count: 2097152}
launches:
  - {kernel: select_rows, grid: [8192], block: [256], args: [250, values, count, chosen]}
outputs:
  count: exact
