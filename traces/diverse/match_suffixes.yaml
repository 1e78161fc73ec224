# 224K reads against 64M letters. The letters are random, and the counts are those of an even text; spare blocks at
# the end take up the difference.
ptx: searches.ptx
buffers:
  firsts: {type: u32, count: 4, init: {iota: [0, 16777216]}}
  counts: {type: u32, count: 4194320, init: {iota: [0, 4]}}
  planes: {type: u32, count: 4194320, init: {uniform: [0, 4294967296], seed: 3}}
  reads: {type: u32, count: 458752, init: {uniform: [0, 4294967296], seed: 4}}
  rows: {type: u32, count: 458752}
  matched: {type: u8, count: 229376}
launches:
  - {kernel: match_suffixes, grid: [896], block: [256], args: [67108864, firsts, counts, planes, reads, rows, matched]}
outputs:
  rows: exact
  matched: exact
