# A WENO step of a level set on 1536 x 1024 cells. The tolerance allows for products fused with sums.
ptx: matter.ptx
buffers:
  field: {type: f32, count: 1588260, init: {uniform: [-1, 1], seed: 1}}
  flow: {type: f32, count: 3145728, init: {uniform: [-0.5, 1.5], seed: 2}}
  next: {type: f32, count: 1572864}
launches:
  - {kernel: advect_level_set, grid: [48, 128], block: [32, 8], args: [1536, 0.2, field, flow, next]}
outputs:
  next: {rtol: 1e-5, atol: 1e-5}
