# Three iterations on each of 512 codewords.
ptx: radio.ptx
buffers:
  edges: {type: u32, count: 96, init: {uniform: [0, 384], seed: 1}}
  received: {type: s8, count: 1572864, init: {uniform: [-31, 32], seed: 2}}
  decoded: {type: u32, count: 24576}
launches:
  - {kernel: decode_ldpc, grid: [512], block: [128], args: [3, edges, received, decoded]}
outputs:
  decoded: exact
