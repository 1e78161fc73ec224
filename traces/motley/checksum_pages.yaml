# 64 MiB of pages.
ptx: lookup.ptx
buffers:
  pages: {type: u64, count: 8388608, init: {uniform: [0, 9223372036854775807], seed: 1}}
  sums: {type: u64, count: 16384}
launches:
  - kernel: checksum_pages
    grid: [512]
    block: [128]
    args: [pages, sums]
outputs:
  sums: exact
