# Dropout of 2M halves by Philox, and a residual.
# Triton 3.6.0 for sm_90: BLOCK_SIZE=1024, num_warps=4, num_stages=3
ptx: dropout_add.ptx
buffers:
  x: {type: f16, count: 2097152, init: {uniform: [-1, 1], seed: 1}}
  residual: {type: f16, count: 2097152, init: {uniform: [-1, 1], seed: 2}}
  out: {type: f16, count: 2097152}
launches:
  - kernel: dropout_add
    grid: [2048]
    block: [128]
    shared: 0
    args: [x, residual, out, 7, null, null]
outputs:
  out: exact
