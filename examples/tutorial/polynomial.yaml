# One kernel that is bound by memory, by arithmetic or by its launch, as its params choose.
ptx: polynomial.ptx
params: {n: 16777216, terms: 1, block: 512}
buffers:
  x: {type: f32, count: $n, init: {uniform: [0, 0.5]}}
  y: {type: f32, count: $n}
launches:
  - {kernel: polynomial, grid: ceil($n / $block), block: $block, args: [$n, $terms, x, y]}
outputs:
  y: exact
