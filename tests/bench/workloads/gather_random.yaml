# traces/memory/gather_random.yaml, `scale` times as large.
ptx: ../../../traces/memory/stream.ptx
params: {scale: 1}
buffers:
  index: {type: s32, count: 2097152 * $scale, init: {uniform: [0, 25165824], seed: 1}}
  table: {type: s32, count: 25165824, init: {iota: [7, 3]}}
  out: {type: s32, count: 2097152 * $scale}
launches:
  - {kernel: gather_random, grid: [8192 * $scale], block: [256], args: [2097152 * $scale, index, table, out]}
outputs:
  out: exact
