# 64K walks of 8 steps among 256K nodes, with 2 to 16 edges each.
ptx: graphs.ptx
buffers:
  degrees: {type: s32, count: 262144, init: {uniform: [2, 17], seed: 1}}
  targets: {type: s32, count: 4194304, init: {uniform: [0, 262144], seed: 2}}
  starts: {type: s32, count: 65536, init: {uniform: [0, 262144], seed: 3}}
  walks: {type: s32, count: 524288}
launches:
  - {kernel: biased_walks, grid: [512], block: [128], args: [8, 16, degrees, targets, starts, walks]}
outputs:
  walks: exact
