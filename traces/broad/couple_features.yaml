# The equivariant convolution of a learned potential: 2560 atoms with 12 to 32 neighbours each. The
# tolerance allows for approximate roots and fused products.
# Triton 3.6.0 for sm_90: C=128, num_warps=2, num_stages=3
ptx: couple_features.ptx
buffers:
  features: {type: f32, count: 1441792, init: {uniform: [-1, 1], seed: 1}}
  degrees: {type: s32, count: 2560, init: {uniform: [12, 33], seed: 2}}
  senders: {type: s32, count: 81920, init: {uniform: [1, 256], seed: 3}}
  bonds: {type: f32, count: 245760, init: {uniform: [-3, 3], seed: 4}}
  radial: {type: f16, count: 52428800, init: {uniform: [-1, 1], seed: 5}}
  out: {type: f32, count: 1310720}
launches:
  - kernel: couple_features
    grid: [2560]
    block: [64]
    shared: 0
    args: [features, degrees, senders, bonds, radial, out, 32, null, null]
outputs:
  out: {rtol: 1.0e-05, atol: 2.0e-05}
