# One decoding step of 384 heads over 320 cached tokens.
ptx: inference.ptx
buffers:
  query: {type: f16, count: 24576, init: {uniform: [-2, 2], seed: 1}}
  keys: {type: f16, count: 7864320, init: {uniform: [-2, 2], seed: 2}}
  values: {type: f16, count: 7864320, init: {uniform: [-1, 1], seed: 3}}
  out: {type: f32, count: 24576}
launches:
  - {kernel: decode_attention, grid: [384], block: [256], args: [320, query, keys, values, out]}
outputs:
  out: {rtol: 1.0e-5, atol: 1.0e-6}
