# 16 steps of 512K channels.
ptx: quantised.ptx
buffers:
  gates: {type: f16, count: 524288, init: {uniform: [0, 1], seed: 1}}
  x: {type: f16, count: 8388608, init: {uniform: [-1, 1], seed: 2}}
  y: {type: f16, count: 524288}
launches:
  - {kernel: recurrent_half2, grid: [512], block: [128], args: [16, gates, x, y]}
outputs:
  y: {rtol: 4.0e-3, atol: 1.0e-4}
