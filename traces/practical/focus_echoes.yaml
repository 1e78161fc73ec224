# 256 x 384 pixels from 32 sensors.
ptx: search.ptx
buffers:
  echoes: {type: f32, count: 65536, init: {uniform: [-1, 1], seed: 1}}
  image: {type: f32, count: 98304}
launches:
  - {kernel: focus_echoes, grid: [8, 48], block: [32, 8], args: [32, 1024, echoes, image]}
outputs:
  image: {rtol: 1.0e-3, atol: 1.0e-3}
