# 8M values.
ptx: quantised.ptx
buffers:
  x: {type: f16, count: 8388608, init: {uniform: [-1, 1], seed: 1}}
  nibbles: {type: u32, count: 1048576}
  scales: {type: f16, count: 262144}
launches:
  - {kernel: fit_nibble_scales, grid: [2048], block: [128], args: [x, nibbles, scales]}
outputs:
  nibbles: exact
  scales: exact
