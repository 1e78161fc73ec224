# A step of a layout in the plane, where edges pull and random nodes push: 320K nodes with 16 edges
# each. The tolerance allows for approximate division.
# Triton 3.6.0 for sm_90: NODES=64, EDGES=16, num_warps=4, num_stages=3
ptx: lay_out_graph.ptx
buffers:
  places: {type: f32, count: 655360, init: {uniform: [-10, 10], seed: 1}}
  targets: {type: s32, count: 5242880, init: {uniform: [0, 327680], seed: 2}}
  weights: {type: f32, count: 5242880, init: {uniform: [0.1, 1], seed: 3}}
  out: {type: f32, count: 655360}
launches:
  - kernel: lay_out_graph
    grid: [5120]
    block: [128]
    shared: 2048
    args: [places, targets, weights, out, 327680, 1907, 0.25, null, null]
outputs:
  out: {rtol: 1.0e-05, atol: 1.0e-05}
