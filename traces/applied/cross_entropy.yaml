# 4096 rows of 1000 classes.
ptx: learning.ptx
buffers:
  logits: {type: f32, count: 4096000, init: {uniform: [-4, 4], seed: 1}}
  labels: {type: s32, count: 4096, init: {uniform: [0, 1000], seed: 2}}
  losses: {type: f32, count: 4096}
  gradients: {type: f32, count: 4096000}
launches:
  - {kernel: cross_entropy, grid: [1024], block: [128], args: [1000, logits, labels, losses, gradients]}
outputs:
  losses: {rtol: 1.0e-5, atol: 1.0e-5}
  gradients: {rtol: 1.0e-5, atol: 1.0e-8}
