# 4096 tiles among 8192 atoms. The tolerance allows for approximate logarithms and float atomics.
ptx: molecules.ptx
buffers:
  tiles: {type: s32, count: 8192, init: {uniform: [0, 256], seed: 1}}
  places: {type: f32, count: 32768, init: {uniform: [0, 4.4], seed: 2}}
  radii: {type: f32, count: 8192, init: {uniform: [0.11, 0.19], seed: 3}}
  sums: {type: f32, count: 8192}
launches:
  - {kernel: born_sums, grid: [1024], block: [128], args: [tiles, places, radii, sums]}
outputs:
  sums: {rtol: 1.0e-4, atol: 2.0e-4}
