# 10K blocks.
ptx: operators.ptx
buffers:
  blocks: {type: f64, count: 2621440, init: {uniform: [-1, 1], seed: 1}}
  inverses: {type: f64, count: 2621440}
launches:
  - {kernel: invert_blocks, grid: [1280], block: [16, 8], args: [blocks, inverses]}
outputs:
  inverses: exact
