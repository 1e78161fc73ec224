# Locality-sensitive hashing: 16 codes of 8 bits for each of 96K vectors of bytes.
# Triton 3.6.0 for sm_90: ROWS=64, TABLES=16, BK=128, num_warps=4, num_stages=3
ptx: hash_by_planes.ptx
buffers:
  vectors: {type: s8, count: 50331648, init: {uniform: [-127, 128], seed: 1}}
  planes: {type: s8, count: 65536, init: {uniform: [-127, 128], seed: 2}}
  codes: {type: s32, count: 1572864}
launches:
  - kernel: hash_by_planes
    grid: [1536]
    block: [128]
    shared: 73728
    args: [vectors, planes, codes, 512, null, null]
outputs:
  codes: exact
