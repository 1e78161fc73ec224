# 8192 tokens of 8 heads.
ptx: quantised.ptx
buffers:
  keys: {type: f16, count: 8388608, init: {uniform: [-4, 4], seed: 1}}
  cache: {type: u8, count: 8388608}
  scales: {type: f32, count: 65536}
launches:
  - {kernel: store_keys_fp8, grid: [4096], block: [256], args: [65536, 2731, keys, cache, scales]}
outputs:
  cache: exact
  scales: exact
