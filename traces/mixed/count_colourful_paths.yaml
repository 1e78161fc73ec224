# 40K nodes with 4 to 28 edges each.
ptx: links.ptx
buffers:
  degrees: {type: s32, count: 40960, init: {uniform: [4, 29], seed: 1}}
  targets: {type: s32, count: 1146880, init: {uniform: [0, 40960], seed: 2}}
  colours: {type: u8, count: 40960, init: {uniform: [0, 8], seed: 3}}
  shorter: {type: u32, count: 2293760, init: {uniform: [0, 40], seed: 4}}
  longer: {type: u32, count: 2867200}
launches:
  - kernel: count_colourful_paths
    grid: [5120]
    block: [32, 8]
    args: [28, degrees, targets, colours, shorter, longer]
outputs:
  longer: exact
