# traces/hopper/triton_matmul_f16_128x256.yaml, as a cube of 1024 * `scale`.
ptx: ../../../traces/hopper/triton_matmul_f16_128x256.ptx
params: {scale: 1}
buffers:
  a: {type: f16, count: 1048576 * $scale * $scale, init: {uniform: [-1, 1], seed: 1}}
  b: {type: f16, count: 1048576 * $scale * $scale, init: {uniform: [-1, 1], seed: 2}}
  c: {type: f16, count: 1048576 * $scale * $scale}
launches:
  - kernel: matmul
    grid: [32 * $scale * $scale]
    block: [256]
    shared: 147456
    args: [a, b, c, 1024 * $scale, 1024 * $scale, 1024 * $scale, null, null]
outputs:
  c: {rtol: 0.001, atol: 0.0002}
