# 512 planes of 112 x 112.
ptx: learning.ptx
buffers:
  in: {type: f16, count: 6422528, init: {uniform: [-1, 1], seed: 1}}
  out: {type: f16, count: 1605632}
launches:
  - {kernel: max_pool, grid: [2048], block: [256], args: [1605632, 112, in, out]}
outputs:
  out: exact
