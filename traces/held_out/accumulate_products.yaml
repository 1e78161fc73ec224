# A sparse product of 3584 x 32K by 32K x 4096, with 8 to 44 entries a row. The tolerance allows for the order of the
# float atomics.
ptx: networks.ptx
buffers:
  a_lengths: {type: s32, count: 3584, init: {uniform: [8, 45], seed: 1}}
  a_columns: {type: s32, count: 157696, init: {uniform: [0, 32768], seed: 2}}
  a_values: {type: f32, count: 157696, init: {uniform: [-1, 1], seed: 3}}
  b_lengths: {type: s32, count: 32768, init: {uniform: [8, 45], seed: 4}}
  b_columns: {type: s32, count: 1441792, init: {uniform: [0, 4096], seed: 5}}
  b_values: {type: f32, count: 1441792, init: {uniform: [-1, 1], seed: 6}}
  lengths: {type: s32, count: 3584}
  columns: {type: s32, count: 6938624}
  values: {type: f32, count: 6938624}
launches:
  - kernel: accumulate_products
    grid: [3584]
    block: [128]
    args: [44, 1936, a_lengths, a_columns, a_values, b_lengths, b_columns, b_values, lengths, columns, values]
outputs:
  lengths: exact
  columns: exact
  values: {rtol: 1e-6, atol: 1e-6}
