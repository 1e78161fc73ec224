# 72K rows. The tolerance allows for products fused with sums.
ptx: preconditioners.ptx
buffers:
  gaps: {type: u8, count: 516320, init: {uniform: [1, 5], seed: 1}}
  diagonal: {type: f64, count: 73760, init: {uniform: [14, 20], seed: 2}}
  values: {type: f64, count: 516320, init: {uniform: [-1, 1], seed: 3}}
  factor: {type: f64, count: 589824}
launches:
  - {kernel: approximate_inverse, grid: [4608], block: [8, 16], args: [gaps, diagonal, values, factor]}
outputs:
  factor: {rtol: 1e-12, atol: 1e-15}
