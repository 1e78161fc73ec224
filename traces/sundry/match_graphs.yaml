# Sinkhorn's matching of 1024 graph pairs. The tolerance allows for approximate exp and division.
# Triton 3.6.0 for sm_90: NODES=64, num_warps=4, num_stages=3
ptx: match_graphs.ptx
buffers:
  affinities: {type: f32, count: 4194304, init: {uniform: [-4, 4], seed: 1}}
  out: {type: f32, count: 4194304}
launches:
  - kernel: match_graphs
    grid: [1024]
    block: [128]
    shared: 1024
    args: [affinities, out, 8, null, null]
outputs:
  out: {rtol: 1.0e-05, atol: 0.0}
