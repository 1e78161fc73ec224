# A loop whose trip count differs from lane to lane.
ptx: divergence.ptx
buffers:
  steps: {type: u32, count: 135168}
launches:
  - {kernel: collatz, grid: 1056, block: 128, args: [steps]}
outputs:
  steps: exact
