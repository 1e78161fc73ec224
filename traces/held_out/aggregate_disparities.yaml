# Semi-global matching along the rows of a stereo pair of 480 x 360, with 64 disparities.
ptx: sensors.ptx
buffers:
  left: {type: u32, count: 172800, init: {uniform: [0, 4294967296], seed: 1}}
  right: {type: u32, count: 172800, init: {uniform: [0, 4294967296], seed: 2}}
  costs: {type: u8, count: 22118400}
launches:
  - {kernel: aggregate_disparities, grid: [90, 2], block: [32, 4], args: [480, 360, 4, 40, left, right, costs]}
outputs:
  costs: exact
