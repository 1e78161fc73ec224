# ChaCha20 over 14 MiB, a 64-byte block for each thread.
ptx: numerics.ptx
buffers:
  key: {type: u32, count: 16, init: {uniform: [0, 4294967295], seed: 1}}
  text: {type: u32, count: 3670016, init: {uniform: [0, 4294967295], seed: 2}}
launches:
  - {kernel: chacha20, grid: [896], block: [256], args: [key, text]}
outputs:
  text: exact
