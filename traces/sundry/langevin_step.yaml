# Moves 1M atoms in a heat bath. The tolerance allows for approximate roots and division.
# Triton 3.6.0 for sm_90: ATOMS=512, num_warps=4, num_stages=3
ptx: langevin_step.ptx
buffers:
  places: {type: f32, count: 3145728, init: {uniform: [0, 20], seed: 1}}
  velocities: {type: f32, count: 3145728, init: {uniform: [-1, 1], seed: 2}}
  forces: {type: f32, count: 3145728, init: {uniform: [-500, 500], seed: 3}}
  masses: {type: f32, count: 1048576, init: {uniform: [1, 16], seed: 4}}
launches:
  - kernel: langevin_step
    grid: [2048]
    block: [128]
    shared: 2048
    args: [places, velocities, forces, masses, 1048576, 2025, 0.002, 0.998, 2.494, null, null]
outputs:
  places: {rtol: 1.0e-06, atol: 1.0e-07}
  velocities: {rtol: 1.0e-06, atol: 1.0e-06}
