# A matrix profile by diagonals: the best match at each of 4096 lags, in 56 bands of 128 windows.
# Each covariance is updated from the one before.
# Triton 3.6.0 for sm_90: LAGS=512, num_warps=4, num_stages=3
ptx: find_motifs.ptx
buffers:
  seeds: {type: f32, count: 229376, init: {uniform: [-20, 20], seed: 1}}
  slopes: {type: f32, count: 11520, init: {uniform: [-1, 1], seed: 2}}
  levels: {type: f32, count: 11520, init: {uniform: [-2, 2], seed: 3}}
  inverse_norms: {type: f32, count: 11520, init: {uniform: [0.1, 0.11], seed: 4}}
  peaks: {type: f32, count: 229376}
  places: {type: s32, count: 229376}
launches:
  - kernel: find_motifs
    grid: [8, 56]
    block: [128]
    shared: 0
    args: [seeds, slopes, levels, inverse_norms, peaks, places, 256, 128, null, null]
outputs:
  peaks: exact
  places: exact
