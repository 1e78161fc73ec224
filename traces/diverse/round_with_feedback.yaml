# 128 columns of 6144 rows.
ptx: rounding.ptx
buffers:
  weights: {type: f32, count: 786432, init: {uniform: [-0.1, 0.1], seed: 1}}
  spread: {type: f32, count: 16384, init: {uniform: [-0.1, 0.1], seed: 2}}
  codes: {type: s8, count: 786432}
  scales: {type: f32, count: 6144}
  errors: {type: f32, count: 786432}
launches:
  - {kernel: round_with_feedback, grid: [768], block: [32, 4], args: [weights, spread, codes, scales, errors]}
outputs:
  codes: exact
  scales: exact
  errors: exact
