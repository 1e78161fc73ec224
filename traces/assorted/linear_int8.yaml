# A 1024 x 2048 x 1536 product of bytes on tensor cores, scaled to f16.
ptx: inference.ptx
buffers:
  a: {type: s8, count: 1572864, init: {uniform: [-128, 128], seed: 1}}
  b: {type: s8, count: 3145728, init: {uniform: [-128, 128], seed: 2}}
  scale: {type: f32, count: 2048, init: {uniform: [0.0001, 0.001], seed: 3}}
  out: {type: f16, count: 2097152}
launches:
  - {kernel: linear_int8, grid: [32, 8], block: [256], args: [2048, 1536, a, b, scale, out]}
outputs:
  out: exact
