# 32K nodes with 8 to 64 edges each, in 768 communities. The volumes are random.
ptx: communities.ptx
buffers:
  degrees: {type: s32, count: 32768, init: {uniform: [8, 65], seed: 1}}
  targets: {type: s32, count: 2097152, init: {uniform: [0, 32768], seed: 2}}
  weights: {type: u16, count: 2097152, init: {uniform: [1, 16], seed: 3}}
  labels: {type: s32, count: 32768, init: {uniform: [0, 768], seed: 4}}
  volumes: {type: s32, count: 768, init: {uniform: [6000, 19000], seed: 5}}
  next_labels: {type: s32, count: 32768}
  next_volumes: {type: s32, count: 768}
launches:
  - kernel: move_communities
    grid: [4096]
    block: [32, 8]
    args: [9437184, degrees, targets, weights, labels, volumes, next_labels, next_volumes]
outputs:
  next_labels: exact
  next_volumes: exact
