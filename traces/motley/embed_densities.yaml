# 128K atoms with 40 to 64 neighbours each.
ptx: molecules.ptx
buffers:
  counts: {type: s32, count: 131072, init: {uniform: [40, 65], seed: 1}}
  neighbours: {type: s16, count: 8388608, init: {uniform: [-512, 512], seed: 2}}
  atoms: {type: f32, count: 528384, init: {uniform: [-3, 3], seed: 3}}
  splines: {type: f32, count: 8000, init: {uniform: [0, 0.1], seed: 4}}
  densities: {type: f32, count: 131072}
launches:
  - kernel: embed_densities
    grid: [1024]
    block: [128]
    args: [1000, 24.5, counts, neighbours, {buffer: atoms, offset: 8192}, splines, densities]
outputs:
  densities: exact
