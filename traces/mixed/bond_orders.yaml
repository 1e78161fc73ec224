# 64K atoms with 4 to 10 neighbours each. The tolerance allows for approximate roots and powers, and for bonds at the
# very edge of the cutoff.
ptx: solids.ptx
buffers:
  places: {type: f32, count: 263168, init: {uniform: [0, 3], seed: 1}}
  counts: {type: s32, count: 65536, init: {uniform: [4, 11], seed: 2}}
  neighbours: {type: s16, count: 655360, init: {uniform: [1, 256], seed: 3}}
  orders: {type: f32, count: 655360}
  energies: {type: f32, count: 65536}
launches:
  - {kernel: bond_orders, grid: [512], block: [128], args: [places, counts, neighbours, orders, energies]}
outputs:
  orders: {rtol: 2e-3, atol: 2e-3}
  energies: {rtol: 1e-3, atol: 5e-2}
