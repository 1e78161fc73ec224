# Collatz chains of 40,000 ten-digit numbers, in 64 bits.
ptx: numerics.ptx
buffers:
  steps: {type: s32, count: 40000}
launches:
  - {kernel: collatz_steps, grid: [313], block: [128], args: [1000000000, 40000, steps]}
outputs:
  steps: exact
