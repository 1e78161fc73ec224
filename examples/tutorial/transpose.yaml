# A transpose, three ways.
ptx: transpose.ptx
params: {n: 2048}
buffers:
  in: {type: f32, shape: [$n, $n], init: {iota: [0, 1]}}
  out: {type: f32, shape: [$n, $n]}
launches:
  - {kernel: direct, grid: [$n / 32, $n / 32], block: [32, 8], args: [$n, in, out]}
  - {kernel: tiled, grid: [$n / 32, $n / 32], block: [32, 8], args: [$n, in, out]}
  - {kernel: padded, grid: [$n / 32, $n / 32], block: [32, 8], args: [$n, in, out]}
outputs:
  out: exact
