# 32 heads of 24K tokens.
ptx: inference.ptx
buffers:
  queries: {type: f32, count: 4096, init: {uniform: [-1, 1], seed: 1}}
  keys: {type: u32, count: 6291456, init: {uniform: [0, 4294967296], seed: 2}}
  ranges: {type: f16, count: 3145728, init: {uniform: [-1, 1], seed: 3}}
  scores: {type: f32, count: 786432}
launches:
  - kernel: score_packed_keys
    grid: [12, 32]
    block: [128]
    args: [queries, keys, ranges, scores]
outputs:
  scores: exact
