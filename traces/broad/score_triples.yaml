# RotatE's loss over 128 false tails for each of 1024 facts in a knowledge graph. The tolerance
# allows for approximate roots, exp and division.
# Triton 3.6.0 for sm_90: D=128, T=32, num_warps=4, num_stages=3
ptx: score_triples.ptx
buffers:
  entities: {type: f16, count: 30720000, init: {uniform: [-0.1, 0.1], seed: 1}}
  phases: {type: f32, count: 30720, init: {uniform: [-3.14, 3.14], seed: 2}}
  heads: {type: s32, count: 1024, init: {uniform: [0, 120000], seed: 3}}
  relations: {type: s32, count: 1024, init: {uniform: [0, 240], seed: 4}}
  tails: {type: s32, count: 131072, init: {uniform: [0, 120000], seed: 5}}
  losses: {type: f32, count: 1024}
launches:
  - kernel: score_triples
    grid: [1024]
    block: [128]
    shared: 512
    args: [entities, phases, heads, relations, tails, losses, 128, 12.0, null, null]
outputs:
  losses: {rtol: 0.0001, atol: 1.0e-05}
