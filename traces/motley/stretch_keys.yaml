# Six iterations for each of 64K keys.
ptx: lookup.ptx
buffers:
  states: {type: u32, count: 655360, init: {uniform: [0, 4294967296], seed: 1}}
  digests: {type: u32, count: 327680, init: {uniform: [0, 4294967296], seed: 2}}
  keys: {type: u32, count: 327680, init: {uniform: [0, 4294967296], seed: 3}}
launches:
  - kernel: stretch_keys
    grid: [512]
    block: [128]
    args: [6, states, digests, keys]
outputs:
  digests: exact
  keys: exact
