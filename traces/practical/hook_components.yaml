# 1M edges among 512K nodes.
ptx: sparse.ptx
buffers:
  edges: {type: s32, count: 2097152, init: {uniform: [0, 524288], seed: 1}}
  labels: {type: s32, count: 524288, init: {iota: [0, 1]}}
  next: {type: s32, count: 524288, init: {iota: [0, 1]}}
launches:
  - {kernel: hook_components, grid: [4096], block: [256], args: [edges, labels, next]}
outputs:
  next: exact
