# 4096 tokens of 4096 activations.
ptx: inference.ptx
buffers:
  x: {type: f16, count: 16777216, init: {uniform: [-4, 4], seed: 1}}
  nibbles: {type: u32, count: 2097152}
  scales: {type: f32, count: 65536}
launches:
  - {kernel: rotate_to_nibbles, grid: [8192], block: [256], args: [x, nibbles, scales]}
outputs:
  nibbles: exact
  scales: exact
