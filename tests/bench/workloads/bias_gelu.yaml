# traces/llm/bias_gelu.yaml, `scale` times as large.
ptx: ../../../traces/llm/pointwise.ptx
params: {scale: 1}
buffers:
  in: {type: f16, count: 6291456 * $scale, init: {uniform: [-2, 2], seed: 1}}
  bias: {type: f16, count: 3072, init: {uniform: [-0.5, 0.5], seed: 2}}
  out: {type: f16, count: 6291456 * $scale}
launches:
  - {kernel: bias_gelu, grid: [4096 * $scale], block: [256], args: [3145728 * $scale, 1536, in, bias, out]}
outputs:
  out: {rtol: 0.001, atol: 0.0001}
