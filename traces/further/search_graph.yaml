# 2048 queries make 12 hops among 256K vectors.
ptx: lookup.ptx
buffers:
  links: {type: s32, count: 4194304, init: {uniform: [0, 262144], seed: 1}}
  vectors: {type: u32, count: 8388608, init: {uniform: [0, 4294967296], seed: 2}}
  queries: {type: u32, count: 65536, init: {uniform: [0, 4294967296], seed: 3}}
  entries: {type: s32, count: 2048, init: {uniform: [0, 262144], seed: 4}}
  nearest: {type: s32, count: 20480}
launches:
  - {kernel: search_graph, grid: [512], block: [128], args: [12, links, vectors, queries, entries, nearest]}
outputs:
  nearest: exact
