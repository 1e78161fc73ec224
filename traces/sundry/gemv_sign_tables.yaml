# 22016 rows of 4096 weights, at three bits each. The tolerance allows for the order of the float atomics.
ptx: quantised.ptx
buffers:
  signs: {type: u32, count: 8454144, init: {uniform: [0, 4294967296], seed: 1}}
  scales: {type: f16, count: 2113536, init: {uniform: [0.005, 0.02], seed: 2}}
  x: {type: f16, count: 4096, init: {uniform: [-1, 1], seed: 3}}
  y: {type: f32, count: 22016}
launches:
  - {kernel: gemv_sign_tables, grid: [43, 32], block: [256], args: [22016, signs, scales, x, y]}
outputs:
  y: {rtol: 1.0e-5, atol: 5.0e-6}
