# traces/llm/layernorm.yaml, `scale` times as large.
ptx: ../../../traces/llm/norms.ptx
params: {scale: 1}
buffers:
  in: {type: f32, count: 4194304 * $scale, init: {uniform: [-2, 3], seed: 1}}
  gamma: {type: f32, count: 1024, init: {uniform: [0.5, 1.5], seed: 2}}
  beta: {type: f32, count: 1024, init: {uniform: [-1, 1], seed: 3}}
  out: {type: f32, count: 4194304 * $scale}
launches:
  - {kernel: layernorm, grid: [4096 * $scale], block: [256], args: [1.0e-5, in, gamma, beta, out]}
outputs:
  out: {rtol: 2.0e-6, atol: 2.0e-6}
