# traces/memory/transpose_padded.yaml, `scale` times as large.
ptx: ../../../traces/memory/transpose.ptx
params: {scale: 1}
buffers:
  in: {type: f32, count: 8388608 * $scale, init: {iota: [0, 1]}}
  out: {type: f32, count: 8388608 * $scale}
launches:
  - {kernel: transpose_padded, grid: [128, 64 * $scale], block: [32, 8], args: [2048 * $scale, 4096, in, out]}
outputs:
  out: exact
