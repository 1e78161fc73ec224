# traces/hpc/stencil_2d.yaml, `scale` times as large.
ptx: ../../../traces/hpc/grids.ptx
params: {scale: 1}
buffers:
  in: {type: f32, count: 7200000 * $scale, init: {uniform: [0, 1], seed: 1}}
  out: {type: f32, count: 7200000 * $scale}
launches:
  - {kernel: heat_step, grid: [94, 300 * $scale], block: [32, 8], args: [2400 * $scale, 3000, 0.2, in, out]}
outputs:
  out: exact
