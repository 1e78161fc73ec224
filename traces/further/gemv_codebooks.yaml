# 14336 rows of 4096 weights, at two bits each.
ptx: inference.ptx
buffers:
  codes: {type: u8, count: 14680064, init: {uniform: [0, 256], seed: 1}}
  codebooks: {type: f16, count: 4096, init: {uniform: [-1, 1], seed: 2}}
  scales: {type: f16, count: 14336, init: {uniform: [0.01, 0.03], seed: 3}}
  x: {type: f16, count: 4096, init: {uniform: [-1, 1], seed: 4}}
  y: {type: f32, count: 14336}
launches:
  - {kernel: gemv_codebooks, grid: [896], block: [512], args: [512, codes, codebooks, scales, x, y]}
outputs:
  y: {rtol: 1.0e-5, atol: 1.0e-5}
