# Sorts 1024 rows of 512 integers.
# Triton 3.6.0 for sm_90: WIDTH=512, num_warps=4, num_stages=3
ptx: sort_rows.ptx
buffers:
  x: {type: s32, count: 524288, init: {uniform: [0, 1073741824], seed: 1}}
  out: {type: s32, count: 524288}
launches:
  - kernel: sort_rows
    grid: [1024]
    block: [128]
    shared: 2048
    args: [x, out, null, null]
outputs:
  out: exact
