# Adds one of 48 low-rank adapters, kept in bytes, to each 16 of 4096 tokens. The tolerance allows
# for two roundings to f16.
# Triton 3.6.0 for sm_90: BM=16, RANK=32, BK=128, num_warps=4, num_stages=3
ptx: apply_adapters.ptx
buffers:
  x: {type: f16, count: 8388608, init: {uniform: [-1, 1], seed: 1}}
  choices: {type: s32, count: 256, init: {uniform: [0, 48], seed: 2}}
  down: {type: s8, count: 3145728, init: {uniform: [-127, 128], seed: 3}}
  up: {type: s8, count: 3145728, init: {uniform: [-127, 128], seed: 4}}
  scales: {type: f32, count: 1536, init: {uniform: [2.0e-07, 6.0e-07], seed: 5}}
  y: {type: f16, count: 8388608, init: {uniform: [-1, 1], seed: 6}}
launches:
  - kernel: apply_adapters
    grid: [256]
    block: [128]
    shared: 16384
    args: [x, choices, down, up, scales, y, 2048, null, null]
outputs:
  y: {rtol: 0.002, atol: 0.001}
