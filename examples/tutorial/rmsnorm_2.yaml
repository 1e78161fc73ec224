# RMSNorm, step 2: a warp for each row.
ptx: rmsnorm.ptx
params: {rows: 8192}
buffers:
  x: {type: f32, shape: [$rows, 512], init: {uniform: [-2, 2], seed: 1}}
  weight: {type: f32, count: 512, init: {uniform: [0.5, 1.5], seed: 2}}
  y: {type: f32, shape: [$rows, 512]}
launches:
  - {kernel: warp_per_row, grid: $rows / 4, block: 128, args: [512, x, weight, y]}
outputs:
  y: {rtol: 1.0e-5, atol: 1.0e-6}
