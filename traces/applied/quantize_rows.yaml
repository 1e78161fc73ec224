# 2048 rows of 4096.
ptx: learning.ptx
buffers:
  in: {type: bf16, count: 8388608, init: {uniform: [-3, 3], seed: 1}}
  out: {type: s8, count: 8388608}
  scales: {type: f32, count: 2048}
launches:
  - {kernel: quantize_rows, grid: [2048], block: [256], args: [2048, in, out, scales]}
outputs:
  out: exact
  scales: exact
