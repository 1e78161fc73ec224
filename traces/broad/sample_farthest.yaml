# 128 points from each of 96 clouds.
ptx: finders.ptx
buffers:
  clouds: {type: f32, count: 589824, init: {uniform: [-40, 40], seed: 1}}
  chosen: {type: s32, count: 12288}
launches:
  - {kernel: sample_farthest, grid: [96], block: [256], args: [128, clouds, chosen]}
outputs:
  chosen: exact
