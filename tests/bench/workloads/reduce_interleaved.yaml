# traces/memory/reduce_interleaved.yaml, `scale` times as large.
ptx: ../../../traces/memory/collectives.ptx
params: {scale: 1}
buffers:
  in: {type: f32, count: 3145728 * $scale, init: {uniform: [0, 1], seed: 1}}
  total: {type: f32, count: 1}
launches:
  - {kernel: reduce_interleaved, grid: [12288 * $scale], block: [256], shared: 1024, args: [3145728 * $scale, in, total]}
outputs:
  total: {rtol: 3.0e-5, atol: 0}
