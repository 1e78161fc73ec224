# Gay-Berne energies in a liquid crystal: 512 clusters of 32 ellipsoids, with 4 to 8 partners each.
# The tolerance allows for approximate roots and division.
# Triton 3.6.0 for sm_90: SIZE=32, num_warps=4, num_stages=3
ptx: ellipsoid_energies.ptx
buffers:
  places: {type: f32, count: 52224, init: {uniform: [0, 10], seed: 1}}
  axes: {type: f32, count: 52224, init: {uniform: [-1, 1], seed: 2}}
  counts: {type: s32, count: 512, init: {uniform: [4, 9], seed: 3}}
  partners: {type: s32, count: 4096, init: {uniform: [1, 33], seed: 4}}
  energies: {type: f32, count: 16384}
launches:
  - kernel: ellipsoid_energies
    grid: [512]
    block: [128]
    shared: 128
    args: [places, axes, counts, partners, energies, 17408, 8, 0.8, 0.38, null, null]
outputs:
  energies: {rtol: 0.0001, atol: 0.001}
