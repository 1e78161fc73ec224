# 2M samples.
ptx: search.ptx
buffers:
  taps: {type: f32, count: 64, init: {uniform: [-1, 1], seed: 1}}
  in: {type: f32, count: 2097216, init: {uniform: [-1, 1], seed: 2}}
  out: {type: f32, count: 2097152}
launches:
  - {kernel: fir_filter, grid: [2048], block: [128], args: [taps, in, out]}
outputs:
  out: {rtol: 1.0e-5, atol: 1.0e-5}
