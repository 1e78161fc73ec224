# 1024 documents of up to 128 tokens, and 128 hashes.
ptx: search.ptx
buffers:
  lengths: {type: s32, count: 1024, init: {uniform: [32, 129], seed: 1}}
  tokens: {type: u32, count: 131072, init: {uniform: [0, 4294967296], seed: 2}}
  seeds: {type: u32, count: 256, init: {uniform: [0, 4294967296], seed: 3}}
  signatures: {type: u32, count: 131072}
launches:
  - {kernel: minhash_documents, grid: [1024], block: [128], args: [128, lengths, tokens, seeds, signatures]}
outputs:
  signatures: exact
