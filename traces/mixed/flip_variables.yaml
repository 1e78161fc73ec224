# 32 tries of up to 40 flips at each of 32 formulas.
ptx: puzzles.ptx
buffers:
  formulas: {type: u8, count: 32768, init: {uniform: [0, 128], seed: 1}}
  assignments: {type: u64, count: 1024, init: {uniform: [0, 18446744073709551615], seed: 2}}
  false_clauses: {type: s32, count: 1024}
launches:
  - {kernel: flip_variables, grid: [8, 32], block: [32, 4], args: [40, formulas, assignments, false_clauses]}
outputs:
  assignments: exact
  false_clauses: exact
