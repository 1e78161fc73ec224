# Sums each query word's best match in a passage. The tolerance allows for the order of the sums.
# Triton 3.6.0 for sm_90: PITCH=180, Q=32, D=128, num_warps=4, num_stages=3
ptx: rerank_passages.ptx
buffers:
  query: {type: f16, count: 4096, init: {uniform: [-1, 1], seed: 1}}
  tokens: {type: f16, count: 41287680, init: {uniform: [-1, 1], seed: 2}}
  candidates: {type: s32, count: 2048, init: {uniform: [0, 1792], seed: 3}}
  lengths: {type: s32, count: 1792, init: {uniform: [30, 181], seed: 4}}
  scores: {type: f32, count: 2048}
launches:
  - kernel: rerank_passages
    grid: [2048]
    block: [128]
    shared: 57344
    args: [query, tokens, candidates, lengths, scores, null, null]
outputs:
  scores: {rtol: 1.0e-05, atol: 0.0}
