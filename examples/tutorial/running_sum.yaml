# A prefix sum with a race. Its PTX was built with -G, so the debugger knows its variables.
ptx: running_sum.ptx
buffers:
  values: {type: s32, count: 64, init: {fill: 1}}
launches:
  - {kernel: running_sum, grid: 1, block: 64, args: [values]}
outputs:
  values: {expect: {iota: [1, 1]}}
