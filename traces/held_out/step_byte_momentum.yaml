# One Lion update of 4M weights, with momentum in bytes. The levels are evenly spaced.
ptx: narrow.ptx
buffers:
  codebook: {type: f32, count: 256, init: {iota: [-0.99609375, 0.0078125]}}
  gradients: {type: bf16, count: 4194304, init: {uniform: [-0.1, 0.1], seed: 2}}
  weights: {type: f32, count: 4194304, init: {uniform: [-1, 1], seed: 3}}
  codes: {type: u8, count: 4194304, init: {uniform: [0, 256], seed: 4}}
  scales: {type: f32, count: 4096, init: {uniform: [0.005, 0.02], seed: 5}}
launches:
  - kernel: step_byte_momentum
    grid: [4096]
    block: [256]
    args: [0.0001, 0.99999, codebook, gradients, weights, codes, scales]
outputs:
  weights: exact
  codes: exact
  scales: exact
