# The radial symmetry functions of a learned potential, for 56K atoms with 24 to 40 neighbours each.
# The tolerance allows for approximate roots, division and exp2.
# Triton 3.6.0 for sm_90: ATOMS=128, SHELLS=16, num_warps=4, num_stages=3
ptx: describe_environments.ptx
buffers:
  places: {type: f32, count: 231424, init: {uniform: [1, 7], seed: 1}}
  counts: {type: s32, count: 57344, init: {uniform: [24, 41], seed: 2}}
  neighbours: {type: s16, count: 2293760, init: {uniform: [1, 512], seed: 3}}
  out: {type: f32, count: 917504}
launches:
  - kernel: describe_environments
    grid: [448]
    block: [128]
    shared: 2048
    args: [places, counts, neighbours, out, 57344, 6.0, 8.0, null, null]
outputs:
  out: {rtol: 2.0e-05, atol: 2.0e-05}
