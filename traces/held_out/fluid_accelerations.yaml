# Pressure and viscosity in a fluid of 20 x 20 x 14 cells, with 4 to 8 particles each. The tolerance allows for
# approximate division and fused products.
ptx: matter.ptx
buffers:
  counts: {type: s32, count: 5600, init: {uniform: [4, 9], seed: 1}}
  places: {type: f32, count: 179200, init: {uniform: [0, 1], seed: 2}}
  velocities: {type: f32, count: 179200, init: {uniform: [-1, 1], seed: 3}}
  densities: {type: f32, count: 44800, init: {uniform: [0.98, 1.05], seed: 4}}
  accelerations: {type: f32, count: 179200}
launches:
  - kernel: fluid_accelerations
    grid: [350]
    block: [128]
    args: [20, 14, 200.0, 0.5, counts, places, velocities, densities, accelerations]
outputs:
  accelerations: {rtol: 1e-5, atol: 2e-5}
