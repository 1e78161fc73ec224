# 4M values.
ptx: quantised.ptx
buffers:
  x: {type: bf16, count: 4194304, init: {uniform: [-3, 3], seed: 1}}
  dy: {type: bf16, count: 4194304, init: {uniform: [-1, 1], seed: 2}}
  dx: {type: bf16, count: 4194304}
launches:
  - {kernel: gelu_backward, grid: [2048], block: [256], args: [x, dy, dx]}
outputs:
  dx: {rtol: 8.0e-3, atol: 1.0e-6}
