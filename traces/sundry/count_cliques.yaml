# 1536 neighbourhoods, in which half the pairs are linked.
ptx: networks.ptx
buffers:
  neighbourhoods: {type: u32, count: 196608, init: {uniform: [0, 4294967296], seed: 1}}
  counts: {type: u32, count: 1536}
launches:
  - {kernel: count_cliques, grid: [1536], block: [64], args: [neighbourhoods, counts]}
outputs:
  counts: exact
