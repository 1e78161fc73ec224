# Which of 24 polygons hold each of 160K points, by counting the sides that a ray crosses.
# Triton 3.6.0 for sm_90: PITCH=16, POINTS=512, num_warps=4, num_stages=3
ptx: locate_points.ptx
buffers:
  xs: {type: s32, count: 163840, init: {uniform: [0, 30000], seed: 1}}
  ys: {type: s32, count: 163840, init: {uniform: [0, 30000], seed: 2}}
  sides: {type: s32, count: 24, init: {uniform: [3, 17], seed: 3}}
  corners: {type: s32, count: 768, init: {uniform: [0, 30000], seed: 4}}
  hits: {type: s32, count: 163840}
launches:
  - kernel: locate_points
    grid: [320]
    block: [128]
    shared: 0
    args: [xs, ys, sides, corners, hits, 24, null, null]
outputs:
  hits: exact
