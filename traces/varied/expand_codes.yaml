# 8M weights to halves.
ptx: quantised.ptx
buffers:
  levels: {type: f32, count: 16, init: {uniform: [-1, 1], seed: 1}}
  codes: {type: u32, count: 1048576, init: {uniform: [0, 4294967296], seed: 2}}
  scales: {type: f32, count: 131072, init: {uniform: [0, 1], seed: 3}}
  out: {type: f16, count: 8388608}
launches:
  - {kernel: expand_codes, grid: [4096], block: [256], args: [levels, codes, scales, out]}
outputs:
  out: exact
