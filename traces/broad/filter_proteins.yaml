# 2048 proteins of 60 to 384 residues.
ptx: finders.ptx
buffers:
  profile: {type: s16, count: 5120, init: {uniform: [-14, 8], seed: 1}}
  lengths: {type: s32, count: 2048, init: {uniform: [60, 385], seed: 2}}
  residues: {type: u8, count: 786432, init: {uniform: [0, 20], seed: 3}}
  scores: {type: s32, count: 2048}
launches:
  - {kernel: filter_proteins, grid: [256], block: [32, 8], args: [384, 40, 3, profile, lengths, residues, scores]}
outputs:
  scores: exact
