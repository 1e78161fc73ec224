# A spin lock within a warp: it needs the independent threads of Volta and later.
ptx: divergence.ptx
buffers:
  lock: {type: s32, count: 1}
  counter: {type: s32, count: 1}
launches:
  - {kernel: take_turns, grid: 1, block: 32, args: [lock, counter]}
outputs:
  counter: {expect: {fill: 32}}
