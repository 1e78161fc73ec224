# 256 poses of each of 24 ligands of 20 to 64 atoms.
ptx: ligands.ptx
buffers:
  sizes: {type: s32, count: 24, init: {uniform: [20, 65], seed: 1}}
  atoms: {type: f32, count: 6144, init: {uniform: [-12, 12], seed: 2}}
  charges: {type: f32, count: 1536, init: {uniform: [-0.5, 0.5], seed: 3}}
  kinds: {type: u8, count: 1536, init: {uniform: [0, 8], seed: 4}}
  turns: {type: f32, count: 24576, init: {uniform: [-1, 1], seed: 5}}
  shifts: {type: f32, count: 24576, init: {uniform: [22, 42], seed: 6}}
  maps: {type: f32, count: 2621440, init: {uniform: [-1, 1], seed: 7}}
  energies: {type: f32, count: 6144}
launches:
  - kernel: dock_poses
    grid: [64, 24]
    block: [32, 4]
    args: [sizes, atoms, charges, kinds, turns, shifts, maps, energies]
outputs:
  energies: exact
