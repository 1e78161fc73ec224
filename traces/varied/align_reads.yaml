# 2048 reads against texts of 128 letters.
ptx: search.ptx
buffers:
  reads: {type: u8, count: 65536, init: {uniform: [0, 4], seed: 1}}
  texts: {type: u8, count: 262144, init: {uniform: [0, 4], seed: 2}}
  scores: {type: s32, count: 2048}
launches:
  - {kernel: align_reads, grid: [512], block: [128], args: [128, reads, texts, scores]}
outputs:
  scores: exact
