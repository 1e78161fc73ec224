# Three steps on a 1024 x 1024 matrix.
ptx: science.ptx
buffers:
  a: {type: f32, count: 1048576, init: {uniform: [-1, 1], seed: 1}}
launches:
  - {kernel: eliminate, grid: [64, 64], block: [16, 16], args: [1024, 0, a]}
  - {kernel: eliminate, grid: [32, 32], block: [16, 16], args: [1024, 512, a]}
  - {kernel: eliminate, grid: [8, 8], block: [16, 16], args: [1024, 896, a]}
outputs:
  a: {rtol: 1.0e-5, atol: 1.0e-5}
