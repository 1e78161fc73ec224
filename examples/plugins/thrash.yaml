# Fills four SMs, so run it with --set layout.sms=4.
ptx: thrash.ptx
params: {blocks: 8, passes: 256}
buffers:
  matrices: {type: f32, count: $blocks * 1024 * 128, init: {fill: 0.25}}
  sums: {type: f32, count: $blocks * 1024}
launches:
  - {kernel: sum_diagonals, grid: $blocks, block: 1024, args: [matrices, sums, $passes]}
outputs:
  sums: {expect: {fill: $passes}}
