# 256K seeds among 512K nodes with 2 to 40 edges each, in rows 20 apart that may overlap.
ptx: meshes.ptx
buffers:
  seeds: {type: s32, count: 262144, init: {uniform: [0, 524288], seed: 1}}
  starts: {type: s32, count: 524288, init: {iota: [0, 20]}}
  degrees: {type: s32, count: 524288, init: {uniform: [2, 41], seed: 3}}
  targets: {type: s32, count: 10485780, init: {uniform: [0, 524288], seed: 4}}
  samples: {type: s32, count: 2621440}
  frontier: {type: u32, count: 16384}
launches:
  - kernel: sample_neighbours
    grid: [1024]
    block: [256]
    args: [20240229, seeds, starts, degrees, targets, samples, frontier]
outputs:
  samples: exact
  frontier: exact
