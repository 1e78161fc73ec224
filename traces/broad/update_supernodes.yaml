# 96 supernodes of 8 panels, with about 32 rows each. The tolerance allows for the order of the sums and atomics.
ptx: operators.ptx
buffers:
  masks: {type: u64, count: 768, init: {uniform: [0, 18446744073709551615], seed: 1}}
  panels: {type: f64, count: 1572864, init: {uniform: [-1, 1], seed: 2}}
  destinations: {type: s32, count: 6144, init: {uniform: [0, 1024], seed: 3}}
  tiles: {type: f64, count: 4194304, init: {uniform: [-1, 1], seed: 4}}
launches:
  - {kernel: update_supernodes, grid: [8, 8, 96], block: [128], args: [masks, panels, destinations, tiles]}
outputs:
  tiles: {rtol: 1e-12, atol: 1e-12}
