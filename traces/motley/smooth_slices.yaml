# 256K rows of 12 to 27 entries.
ptx: links.ptx
buffers:
  widths: {type: s32, count: 8192, init: {uniform: [12, 28], seed: 1}}
  distances: {type: s16, count: 7077888, init: {uniform: [-2048, 2048], seed: 2}}
  values: {type: f64, count: 7077888, init: {uniform: [-1, 0], seed: 3}}
  diagonal: {type: f64, count: 262144, init: {uniform: [26, 30], seed: 4}}
  b: {type: f64, count: 262144, init: {uniform: [-1, 1], seed: 5}}
  x: {type: f64, count: 266240, init: {uniform: [-1, 1], seed: 6}}
  direction: {type: f64, count: 262144, init: {uniform: [-0.1, 0.1], seed: 7}}
  next: {type: f64, count: 262144}
launches:
  - kernel: smooth_slices
    grid: [1024]
    block: [256]
    args: [27, 0.3, 0.9, widths, distances, values, diagonal, b, {buffer: x, offset: 16384}, direction, next]
outputs:
  direction: exact
  next: exact
