# Ewald sums of 3072 charges for 2048 waves. The tolerance allows for rounding in the phases.
# Triton 3.6.0 for sm_90: ATOMS=256, num_warps=4, num_stages=3
ptx: structure_factors.ptx
buffers:
  places: {type: f32, count: 9216, init: {uniform: [0, 1], seed: 1}}
  charges: {type: f32, count: 3072, init: {uniform: [-1, 1], seed: 2}}
  waves: {type: s32, count: 6144, init: {uniform: [-8, 9], seed: 3}}
  out: {type: f32, count: 4096}
launches:
  - kernel: structure_factors
    grid: [2048]
    block: [128]
    shared: 16
    args: [places, charges, waves, out, 3072, null, null]
outputs:
  out: {rtol: 1.0e-05, atol: 0.001}
