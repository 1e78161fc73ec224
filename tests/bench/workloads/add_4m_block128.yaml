# traces/seed/add_4m_block128.yaml, `scale` times as large.
ptx: ../../../traces/seed/seed.ptx
params: {scale: 1}
buffers:
  x: {type: f32, count: 4194304 * $scale, init: {uniform: [-1, 1], seed: 1}}
  y: {type: f32, count: 4194304 * $scale, init: {uniform: [-1, 1], seed: 2}}
launches:
  - {kernel: add, grid: [32768 * $scale], block: [128], args: [4194304 * $scale, x, y]}
outputs:
  y: exact
