# A symmetric matrix of 192K rows times a vector, with 6 to 32 entries right of the diagonal. The tolerance allows for
# the order of the atomics.
ptx: networks.ptx
buffers:
  lengths: {type: s32, count: 196608, init: {uniform: [6, 33], seed: 1}}
  offsets: {type: u16, count: 6291456, init: {uniform: [1, 2048], seed: 2}}
  entries: {type: f64, count: 6291456, init: {uniform: [-1, 1], seed: 3}}
  diagonal: {type: f64, count: 196608, init: {uniform: [20, 40], seed: 4}}
  x: {type: f64, count: 198656, init: {uniform: [-1, 1], seed: 5}}
  y: {type: f64, count: 198656}
launches:
  - {kernel: spmv_symmetric, grid: [6144], block: [256], args: [32, lengths, offsets, entries, diagonal, x, y]}
outputs:
  y: {rtol: 1e-13, atol: 1e-13}
