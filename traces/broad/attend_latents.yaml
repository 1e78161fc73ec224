# Latent attention over a paged cache of bytes: a decoding step of 96 sequences. The tolerance
# allows for ex2.approx and for weights rounded to f16.
# Triton 3.6.0 for sm_90: H=16, D=512, R=64, PAGE=32, num_warps=4, num_stages=2
ptx: attend_latents.ptx
buffers:
  queries: {type: f16, count: 884736, init: {uniform: [-0.25, 0.25], seed: 1}}
  latents: {type: s8, count: 33554432, init: {uniform: [-127, 128], seed: 2}}
  rotary: {type: f16, count: 4194304, init: {uniform: [-1, 1], seed: 3}}
  scales: {type: f32, count: 65536, init: {uniform: [0.005, 0.01], seed: 4}}
  pages: {type: s32, count: 1152, init: {uniform: [0, 2048], seed: 5}}
  lengths: {type: s32, count: 96, init: {uniform: [128, 385], seed: 6}}
  out: {type: f16, count: 786432}
launches:
  - kernel: attend_latents
    grid: [96]
    block: [128]
    shared: 55424
    args: [queries, latents, rotary, scales, pages, lengths, out, 12, null, null]
outputs:
  out: {rtol: 0.002, atol: 0.001}
