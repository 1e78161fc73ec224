# 320K methyl groups. The tolerance allows for one sweep more or fewer.
ptx: molecules.ptx
buffers:
  places: {type: f32, count: 5242880, init: {uniform: [0, 0.2], seed: 1}}
  velocities: {type: f32, count: 5242880, init: {uniform: [-1, 1], seed: 2}}
launches:
  - {kernel: constrain_velocities, grid: [2560], block: [128], args: [1.0e-4, 0.0775, places, velocities]}
outputs:
  velocities: {rtol: 0.0, atol: 2.0e-5}
