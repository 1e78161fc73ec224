# 384 replicas at three beads a unit volume. The tolerance allows for approximate roots and fused products.
ptx: molecules.ptx
buffers:
  places: {type: f32, count: 196608, init: {uniform: [0, 3.5], seed: 1}}
  velocities: {type: f32, count: 196608, init: {uniform: [-1.7, 1.7], seed: 2}}
  forces: {type: f32, count: 196608}
launches:
  - kernel: dissipative_forces
    grid: [384]
    block: [128]
    args: [3.5, 2026, places, velocities, forces]
outputs:
  forces: {rtol: 1.0e-5, atol: 2.0e-4}
