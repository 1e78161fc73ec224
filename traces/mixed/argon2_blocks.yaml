# 768 passwords, with 40 KiB each.
ptx: keys.ptx
buffers:
  seeds: {type: u64, count: 196608, init: {uniform: [0, 18446744073709551615], seed: 1}}
  memory: {type: u64, count: 3932160}
  finals: {type: u64, count: 98304}
launches:
  - {kernel: argon2_blocks, grid: [384], block: [32, 2], args: [40, seeds, memory, finals]}
outputs:
  finals: exact
