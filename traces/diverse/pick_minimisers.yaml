# 12M bases.
ptx: digests.ptx
buffers:
  bases: {type: u32, count: 786434, init: {uniform: [0, 4294967296], seed: 1}}
  marks: {type: u64, count: 196609}
launches:
  - {kernel: pick_minimisers, grid: [1536], block: [256], args: [bases, marks]}
outputs:
  marks: exact
