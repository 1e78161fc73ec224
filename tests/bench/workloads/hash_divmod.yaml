# traces/compute/hash_divmod.yaml, `scale` times as large.
ptx: ../../../traces/compute/arithmetic.ptx
params: {scale: 1}
buffers:
  keys: {type: u32, count: 2097152 * $scale, init: {uniform: [0, 4294967296], seed: 1}}
  slot: {type: u32, count: 2097152 * $scale}
  check: {type: u8, count: 2097152 * $scale}
launches:
  - {kernel: hash_keys, grid: [8192 * $scale], block: [256], args: [2097152 * $scale, 16777213, 97, 36, keys, slot, check]}
outputs:
  slot: exact
  check: exact
