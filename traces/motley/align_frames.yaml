# Kabsch's covariances for 2560 frames. The tolerance allows for approximate division.
# Triton 3.6.0 for sm_90: ATOMS=2048, num_warps=4, num_stages=3
ptx: align_frames.ptx
buffers:
  frames: {type: f32, count: 14131200, init: {uniform: [0, 6], seed: 1}}
  reference: {type: f32, count: 5520, init: {uniform: [-3, 3], seed: 2}}
  masses: {type: f32, count: 1840, init: {uniform: [1, 16], seed: 3}}
  covariances: {type: f32, count: 23040}
launches:
  - kernel: align_frames
    grid: [2560]
    block: [128]
    shared: 16
    args: [frames, reference, masses, covariances, 1840, null, null]
outputs:
  covariances: {rtol: 1.0e-05, atol: 2.0e-06}
