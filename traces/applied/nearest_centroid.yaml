# 256K points and 32 centroids.
ptx: learning.ptx
buffers:
  points: {type: f32, count: 4194304, init: {uniform: [0, 1], seed: 1}}
  centroids: {type: f32, count: 512, init: {uniform: [0, 1], seed: 2}}
  out: {type: s32, count: 262144}
launches:
  - {kernel: nearest_centroid, grid: [1024], block: [256], shared: 2048, args: [262144, 32, points, centroids, out]}
outputs:
  out: exact
