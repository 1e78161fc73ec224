# RMSNorm, step 3: wide loads, and the row in registers.
ptx: rmsnorm.ptx
params: {rows: 8192}
buffers:
  x: {type: f32, shape: [$rows, 512], init: {uniform: [-2, 2], seed: 1}}
  weight: {type: f32, count: 512, init: {uniform: [0.5, 1.5], seed: 2}}
  y: {type: f32, shape: [$rows, 512]}
launches:
  - {kernel: row_in_registers, grid: $rows / 4, block: 128, args: [x, weight, y]}
outputs:
  y: {rtol: 1.0e-5, atol: 1.0e-6}
