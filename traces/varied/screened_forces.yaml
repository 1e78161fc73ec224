# 64K atoms with 40 neighbours each.
ptx: sparse.ptx
buffers:
  offsets: {type: s16, count: 2621440, init: {uniform: [-500, 500], seed: 1}}
  places: {type: f32, count: 262144, init: {uniform: [0, 1.5], seed: 2}}
  forces: {type: f32, count: 262144}
launches:
  - {kernel: screened_forces, grid: [512], block: [128], args: [65536, 40, offsets, places, forces]}
outputs:
  forces: {rtol: 1.0e-4, atol: 1.0e-3}
