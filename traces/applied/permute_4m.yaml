# 4M words, scattered one at a time.
ptx: data.ptx
buffers:
  in: {type: u32, count: 4194304, init: {iota: [0, 1]}}
  out: {type: u32, count: 4194304}
launches:
  - {kernel: permute, grid: [16384], block: [256], args: [4194303, in, out]}
outputs:
  out: exact
