# 768K entries of a 48K x 16K x 2K tensor. The tolerance allows for the order of the float atomics.
ptx: graphs.ptx
buffers:
  rows: {type: s32, count: 786432, init: {uniform: [0, 49152], seed: 1}}
  columns: {type: s32, count: 786432, init: {uniform: [0, 16384], seed: 2}}
  layers: {type: s32, count: 786432, init: {uniform: [0, 2048], seed: 3}}
  values: {type: f32, count: 786432, init: {uniform: [0, 1], seed: 4}}
  b: {type: f32, count: 262144, init: {uniform: [0, 1], seed: 5}}
  c: {type: f32, count: 32768, init: {uniform: [0, 1], seed: 6}}
  a: {type: f32, count: 786432}
launches:
  - {kernel: contract_tensor, grid: [2048], block: [256], args: [786432, rows, columns, layers, values, b, c, a]}
outputs:
  a: {rtol: 1.0e-5, atol: 0.0}
