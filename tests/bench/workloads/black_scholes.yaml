# traces/compute/black_scholes.yaml, `scale` times as large.
ptx: ../../../traces/compute/arithmetic.ptx
params: {scale: 1}
buffers:
  spot: {type: f32, count: 2097152 * $scale, init: {uniform: [20, 80], seed: 1}}
  strike: {type: f32, count: 2097152 * $scale, init: {uniform: [20, 80], seed: 2}}
  years: {type: f32, count: 2097152 * $scale, init: {uniform: [0.25, 5], seed: 3}}
  call: {type: f32, count: 2097152 * $scale}
  put: {type: f32, count: 2097152 * $scale}
launches:
  - {kernel: black_scholes, grid: [16384 * $scale], block: [128], args: [2097152 * $scale, 0.02, 0.3, spot, strike, years, call, put]}
outputs:
  call: {rtol: 1.0e-5, atol: 3.0e-5}
  put: {rtol: 1.0e-5, atol: 3.0e-5}
