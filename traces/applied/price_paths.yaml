# 128K paths of 32 steps.
ptx: science.ptx
buffers:
  means: {type: f32, count: 131072}
launches:
  - {kernel: price_paths, grid: [1024], block: [128], args: [32, means]}
outputs:
  means: {rtol: 1.0e-4, atol: 1.0e-5}
