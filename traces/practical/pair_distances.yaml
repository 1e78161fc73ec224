# 3072 atoms in a periodic box.
ptx: sparse.ptx
buffers:
  places: {type: f32, count: 12288, init: {uniform: [0, 1], seed: 1}}
  counts: {type: u32, count: 256}
launches:
  - {kernel: pair_distances, grid: [12, 12], block: [256], args: [places, counts]}
outputs:
  counts: exact
