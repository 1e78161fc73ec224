# traces/divergence/mandelbrot.yaml, with `scale` times as many points each way.
ptx: ../../../traces/divergence/mandelbrot.ptx
params: {scale: 1}
buffers:
  count: {type: u16, count: 786432 * $scale * $scale}
launches:
  - {kernel: mandelbrot, grid: [64 * $scale, 48 * $scale], block: [16, 16], args: [1024 * $scale, 768 * $scale, -2.25, -1.125, 0.0029296875 / $scale, 192, count]}
outputs:
  count: exact
