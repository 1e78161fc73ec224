# 4096 tokens of 768 features, from a vocabulary of 8192.
ptx: learning.ptx
buffers:
  tokens: {type: s32, count: 4096, init: {uniform: [0, 8192], seed: 1}}
  gradients: {type: f32, count: 3145728, init: {uniform: [-1, 1], seed: 2}}
  table: {type: f32, count: 6291456}
launches:
  - {kernel: embedding_backward, grid: [12288], block: [256], args: [768, tokens, gradients, table]}
outputs:
  table: {rtol: 1.0e-5, atol: 1.0e-5}
