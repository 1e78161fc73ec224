# A tiled (min, +) product of 416 x 416 distances.
ptx: numerics.ptx
buffers:
  distance: {type: s32, count: 173056, init: {uniform: [1, 10000], seed: 1}}
  shorter: {type: s32, count: 173056}
launches:
  - {kernel: shortest_paths, grid: [26, 26], block: [16, 16], args: [416, distance, shorter]}
outputs:
  shorter: exact
