# 128K nodes with up to 32 edges each, in 200 communities.
ptx: graphs.ptx
buffers:
  degrees: {type: s32, count: 131072, init: {uniform: [1, 33], seed: 1}}
  targets: {type: s32, count: 4194304, init: {uniform: [0, 131072], seed: 2}}
  labels: {type: u32, count: 131072, init: {uniform: [0, 200], seed: 3}}
  next: {type: u32, count: 131072}
  changes: {type: u32, count: 1}
launches:
  - {kernel: vote_labels, grid: [16384], block: [256], args: [degrees, targets, labels, next, changes]}
outputs:
  next: exact
  changes: exact
