# 1M words, scattered one at a time.
ptx: data.ptx
buffers:
  in: {type: u32, count: 1048576, init: {iota: [0, 1]}}
  out: {type: u32, count: 1048576}
launches:
  - {kernel: permute, grid: [4096], block: [256], args: [1048575, in, out]}
outputs:
  out: exact
