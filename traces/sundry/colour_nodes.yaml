# 768K nodes with 2 to 20 edges each, of which 40% have no colour yet.
ptx: networks.ptx
buffers:
  degrees: {type: s32, count: 786432, init: {uniform: [2, 21], seed: 1}}
  targets: {type: s32, count: 15728640, init: {uniform: [0, 786432], seed: 2}}
  colours: {type: s32, count: 786432, init: {uniform: [-4, 6], seed: 3}}
  next: {type: s32, count: 786432}
  unfinished: {type: s32, count: 1}
launches:
  - {kernel: colour_nodes, grid: [3072], block: [256], args: [20, degrees, targets, colours, next, unfinished]}
outputs:
  next: exact
  unfinished: exact
