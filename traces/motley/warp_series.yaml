# 1536 recordings of 224 samples.
ptx: lookup.ptx
buffers:
  pattern: {type: f32, count: 128, init: {uniform: [-1, 1], seed: 1}}
  series: {type: f32, count: 344064, init: {uniform: [-1, 1], seed: 2}}
  costs: {type: f32, count: 1536}
launches:
  - kernel: warp_series
    grid: [384]
    block: [32, 4]
    args: [224, pattern, series, costs]
outputs:
  costs: exact
