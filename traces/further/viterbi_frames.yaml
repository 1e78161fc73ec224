# 2048 frames of 192 bits.
ptx: signals.ptx
buffers:
  symbols: {type: s8, count: 786432, init: {uniform: [-127, 128], seed: 1}}
  decoded: {type: u32, count: 12288}
launches:
  - {kernel: viterbi_frames, grid: [512], block: [128], args: [symbols, decoded]}
outputs:
  decoded: exact
