# traces/triton/add_block256.yaml, `scale` times as large.
ptx: ../../../traces/triton/add_block256.ptx
params: {scale: 1}
buffers:
  x: {type: f32, count: 4194304 * $scale, init: {uniform: [-1, 1], seed: 1}}
  y: {type: f32, count: 4194304 * $scale, init: {uniform: [-1, 1], seed: 2}}
  out: {type: f32, count: 4194304 * $scale}
launches:
  - kernel: add
    grid: [16384 * $scale]
    block: [128]
    shared: 0
    args: [x, y, out, 4194304 * $scale, null, null]
outputs:
  out: exact
