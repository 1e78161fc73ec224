# 160K nodes with 2 to 20 edges each.
ptx: meshes.ptx
buffers:
  degrees: {type: s32, count: 163840, init: {uniform: [2, 21], seed: 1}}
  targets: {type: s32, count: 3276800, init: {uniform: [0, 163840], seed: 2}}
  sketches: {type: u8, count: 10485760, init: {uniform: [0, 16], seed: 3}}
  next: {type: u8, count: 10485760}
  reaches: {type: f32, count: 163840}
launches:
  - {kernel: merge_reach_sketches, grid: [2560], block: [256], args: [20, degrees, targets, sketches, next, reaches]}
outputs:
  next: exact
  reaches: exact
