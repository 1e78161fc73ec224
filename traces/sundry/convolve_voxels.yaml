# A sparse 3 x 3 x 3 convolution of 48K voxels. The tolerance allows for one rounding to f16.
# Triton 3.6.0 for sm_90: VOXELS=128, C=64, num_warps=4, num_stages=3
ptx: convolve_voxels.ptx
buffers:
  features: {type: f16, count: 3145728, init: {uniform: [-1, 1], seed: 1}}
  neighbours: {type: s32, count: 1327104, init: {uniform: [-98304, 49152], seed: 2}}
  weights: {type: f16, count: 110592, init: {uniform: [-0.1, 0.1], seed: 3}}
  out: {type: f16, count: 3145728}
launches:
  - kernel: convolve_voxels
    grid: [384]
    block: [128]
    shared: 49664
    args: [features, neighbours, weights, out, 49152, null, null]
outputs:
  out: {rtol: 0.001, atol: 0.0001}
