# 640K nodes with 2 to 24 edges each, of which about half push. The tolerance allows for the order of the float atomics.
ptx: communities.ptx
buffers:
  degrees: {type: s32, count: 655360, init: {uniform: [2, 25], seed: 1}}
  targets: {type: s32, count: 15728640, init: {uniform: [0, 655360], seed: 2}}
  residuals: {type: f32, count: 655360, init: {uniform: [0, 1e-6], seed: 3}}
  ranks: {type: f32, count: 655360, init: {uniform: [0, 2e-6], seed: 4}}
  next: {type: f32, count: 655360}
launches:
  - kernel: push_residuals
    grid: [2560]
    block: [256]
    args: [24, 4.0e-8, 0.85, degrees, targets, residuals, ranks, next]
outputs:
  ranks: exact
  next: {rtol: 1e-5, atol: 0}
