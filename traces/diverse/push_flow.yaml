# Eight sweeps over 800 x 600 pixels.
ptx: meshes.ptx
buffers:
  capacities: {type: s32, count: 1920000, init: {uniform: [0, 64], seed: 1}}
  excesses: {type: s32, count: 480000, init: {uniform: [-100, 100], seed: 2}}
  heights: {type: s32, count: 480000}
launches:
  - {kernel: push_flow, grid: [25, 75], block: [32, 8], args: [8, capacities, excesses, heights]}
outputs:
  capacities: exact
  excesses: exact
  heights: exact
