# 3M postings among 4M documents. The tolerance allows for the order of the float atomics.
ptx: retrieval.ptx
buffers:
  widths: {type: s32, count: 24576, init: {uniform: [1, 9], seed: 1}}
  bases: {type: s32, count: 24576, init: {uniform: [0, 4161535], seed: 2}}
  rarities: {type: f32, count: 24576, init: {uniform: [1, 8], seed: 3}}
  packed: {type: u32, count: 811008, init: {uniform: [0, 4294967296], seed: 4}}
  frequencies: {type: u8, count: 3145728, init: {uniform: [1, 9], seed: 5}}
  lengths: {type: u16, count: 4194304, init: {uniform: [20, 1000], seed: 6}}
  scores: {type: f32, count: 4194304}
launches:
  - kernel: score_postings
    grid: [3072]
    block: [256]
    args: [widths, bases, rarities, packed, frequencies, lengths, scores]
outputs:
  scores: {rtol: 2.0e-6, atol: 0.0}
