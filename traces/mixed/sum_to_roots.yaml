# Three rounds in a forest of 3M nodes, each within 64K of its parent.
ptx: links.ptx
buffers:
  links: {type: s32, count: 6291456, init: {uniform: [1, 65536], seed: 1}}
  next: {type: s32, count: 6291456}
launches:
  - {kernel: sum_to_roots, grid: [2112], block: [256], args: [3145728, links, next]}
  - {kernel: sum_to_roots, grid: [2112], block: [256], args: [3145728, next, links]}
  - {kernel: sum_to_roots, grid: [2112], block: [256], args: [3145728, links, next]}
outputs:
  next: exact
