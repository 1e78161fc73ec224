# 96 times on each of 2016 baselines, and a grid of 1024 x 1024. The tolerance allows for fused products and the order
# of the float atomics.
ptx: antennas.ptx
buffers:
  starts: {type: s32, count: 4032, init: {uniform: [8192, 251904], seed: 1}}
  drifts: {type: s32, count: 4032, init: {uniform: [-48, 49], seed: 2}}
  planes: {type: s32, count: 2016, init: {uniform: [0, 32], seed: 3}}
  filters: {type: f32, count: 262144, init: {uniform: [-1, 1], seed: 4}}
  visibilities: {type: f32, count: 774144, init: {uniform: [-1, 1], seed: 5}}
  grid: {type: f32, count: 4194304}
launches:
  - kernel: grid_visibilities
    grid: [2016]
    block: [8, 8]
    args: [1024, 96, starts, drifts, planes, filters, visibilities, grid]
outputs:
  grid: {rtol: 1e-5, atol: 5e-5}
