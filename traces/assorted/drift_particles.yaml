# A time step over a million 28-byte records, in place.
ptx: movement.ptx
buffers:
  particles: {type: f32, count: 7000000, init: {uniform: [-1, 1], seed: 1}}
launches:
  - {kernel: drift_particles, grid: [7813], block: [128], args: [1000000, 0.01, particles]}
outputs:
  particles: exact
