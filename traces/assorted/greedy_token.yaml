# The largest of 50257 logits in each of 160 rows.
ptx: inference.ptx
buffers:
  logits: {type: f32, count: 8041120, init: {uniform: [-12, 12], seed: 1}}
  tokens: {type: s32, count: 160}
launches:
  - {kernel: greedy_token, grid: [160], block: [512], args: [50257, logits, tokens]}
outputs:
  tokens: exact
