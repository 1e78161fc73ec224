# 112K nodes with 4 to 64 edges each.
ptx: links.ptx
buffers:
  degrees: {type: s32, count: 114688, init: {uniform: [4, 65], seed: 1}}
  targets: {type: s32, count: 7340032, init: {uniform: [0, 114688], seed: 2}}
  bounds: {type: s32, count: 114688, init: {uniform: [1, 48], seed: 3}}
  next: {type: s32, count: 114688}
  changed: {type: s32, count: 32}
launches:
  - kernel: tighten_cores
    grid: [14336]
    block: [32, 8]
    args: [degrees, targets, bounds, next, changed]
outputs:
  next: exact
  changed: exact
