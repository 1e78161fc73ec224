# The assembly of a multifrontal factorisation: 1536 fronts of 64 unknowns each add two children's
# updates, of about 48.
# Triton 3.6.0 for sm_90: SIDE=64, CHILDREN=2, num_warps=8, num_stages=3
ptx: extend_fronts.ptx
buffers:
  members: {type: u8, count: 196608, init: {uniform: [0, 4], seed: 1}}
  updates: {type: f64, count: 12582912, init: {uniform: [-1, 1], seed: 2}}
  fronts: {type: f64, count: 6291456, init: {uniform: [-1, 1], seed: 3}}
launches:
  - kernel: extend_fronts
    grid: [1536]
    block: [256]
    shared: 32768
    args: [members, updates, fronts, null, null]
outputs:
  fronts: exact
