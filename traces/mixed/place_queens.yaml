# 18K boards, with half their squares open.
ptx: puzzles.ptx
buffers:
  boards: {type: u64, count: 18432, init: {uniform: [0, 18446744073709551615], seed: 1}}
  solutions: {type: s32, count: 18432}
  placements: {type: s32, count: 18432}
launches:
  - {kernel: place_queens, grid: [144], block: [128], args: [boards, solutions, placements]}
outputs:
  solutions: exact
  placements: exact
