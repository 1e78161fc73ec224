# 768K nodes with 4 to 24 edges each, on four levels.
ptx: links.ptx
buffers:
  degrees: {type: s32, count: 786432, init: {uniform: [4, 25], seed: 1}}
  targets: {type: s32, count: 18874368, init: {uniform: [0, 786432], seed: 2}}
  depths: {type: s32, count: 786432, init: {uniform: [1, 5], seed: 3}}
  paths: {type: f32, count: 786432, init: {uniform: [1, 50], seed: 4}}
  credits: {type: f32, count: 786432, init: {uniform: [0, 4], seed: 5}}
launches:
  - kernel: credit_paths
    grid: [3072]
    block: [256]
    args: [2, 24, degrees, targets, depths, paths, credits]
outputs:
  credits: exact
