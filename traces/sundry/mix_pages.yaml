# 16K seeds, and a data set of 80 MiB.
ptx: retrieval.ptx
buffers:
  dataset: {type: u32, count: 20971424, init: {uniform: [0, 4294967296], seed: 1}}
  seeds: {type: u32, count: 262144, init: {uniform: [0, 4294967296], seed: 2}}
  digests: {type: u32, count: 131072}
launches:
  - {kernel: mix_pages, grid: [1024], block: [128], args: [655357, dataset, seeds, digests]}
outputs:
  digests: exact
