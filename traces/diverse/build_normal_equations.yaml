# Alternating least squares of rank 64: the systems of 2048 users with 16 to 256 ratings each. The
# tolerance allows for the tensor cores' rounding.
# Triton 3.6.0 for sm_90: RANK=64, ITEMS=64, num_warps=4, num_stages=3
ptx: build_normal_equations.ptx
buffers:
  counts: {type: s32, count: 2048, init: {uniform: [16, 257], seed: 1}}
  items: {type: s32, count: 524288, init: {uniform: [0, 65536], seed: 2}}
  ratings: {type: f32, count: 524288, init: {uniform: [1, 5], seed: 3}}
  factors: {type: f16, count: 4194304, init: {uniform: [-0.5, 0.5], seed: 4}}
  matrices: {type: f32, count: 8388608}
  sides: {type: f32, count: 131072}
launches:
  - kernel: build_normal_equations
    grid: [2048]
    block: [128]
    shared: 16384
    args: [counts, items, ratings, factors, matrices, sides, 256, 0.05, null, null]
outputs:
  matrices: {rtol: 1.0e-05, atol: 5.0e-05}
  sides: {rtol: 1.0e-05, atol: 5.0e-05}
