# Forces on 128K atoms from lists of 40 neighbours, with a cutoff.
ptx: numerics.ptx
buffers:
  position: {type: f32, count: 524288, init: {uniform: [0, 4], seed: 1}}
  neighbour: {type: s16, count: 5242880, init: {uniform: [-300, 300], seed: 2}}
  force: {type: f32, count: 524288}
launches:
  - {kernel: lennard_jones, grid: [1024], block: [128], args: [131072, 40, 6.25, position, neighbour, force]}
outputs:
  force: exact
