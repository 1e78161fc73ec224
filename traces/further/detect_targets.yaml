# Radar detection at a constant false-alarm rate, in 1024 rows of 4096 ranges.
# Triton 3.6.0 for sm_90: GUARD=2, WINDOW=8, CELLS=512, num_warps=4, num_stages=3
ptx: detect_targets.ptx
buffers:
  power: {type: f32, count: 4194304, init: {uniform: [0, 1], seed: 1}}
  hits: {type: s8, count: 4194304}
launches:
  - kernel: detect_targets
    grid: [8, 1024]
    block: [128]
    shared: 0
    args: [power, hits, 4096, 1.9, null, null]
outputs:
  hits: exact
