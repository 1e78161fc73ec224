# A 7 x 7 window over a 640 x 480 image.
ptx: imaging.ptx
buffers:
  in: {type: f32, count: 307200, init: {uniform: [0, 1], seed: 1}}
  out: {type: f32, count: 307200}
launches:
  - {kernel: bilateral_filter, grid: [40, 30], block: [16, 16], args: [640, 480, 3, in, out]}
outputs:
  out: {rtol: 1.0e-5, atol: 1.0e-5}
