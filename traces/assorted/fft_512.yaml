# 2560 radix-2 transforms of 512 points in shared memory.
ptx: numerics.ptx
buffers:
  in: {type: f32, count: 2621440, init: {uniform: [-1, 1], seed: 1}}
  out: {type: f32, count: 2621440}
launches:
  - {kernel: fft_512, grid: [2560], block: [256], args: [in, out]}
outputs:
  out: exact
