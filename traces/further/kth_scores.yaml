# The 100th largest in each of 512 rows of 16384.
ptx: lookup.ptx
buffers:
  scores: {type: f32, count: 8388608, init: {uniform: [-1, 1], seed: 1}}
  cutoffs: {type: f32, count: 512}
launches:
  - {kernel: kth_scores, grid: [512], block: [256], args: [16384, 100, scores, cutoffs]}
outputs:
  cutoffs: exact
