# Six letters in 4M, of an alphabet of four.
ptx: data.ptx
buffers:
  text: {type: u8, count: 4194304, init: {uniform: [0, 4], seed: 1}}
  pattern: {type: u8, count: 6, init: {uniform: [0, 4], seed: 2}}
  found: {type: s32, count: 1}
launches:
  - {kernel: find_pattern, grid: [1056], block: [256], args: [4194304, 6, text, pattern, found]}
outputs:
  found: exact
