# A round of shortest paths from 96K of 640K nodes, with 1 to 28 edges each. The next distances start as copies.
ptx: networks.ptx
buffers:
  frontier: {type: s32, count: 98304, init: {uniform: [0, 655360], seed: 1}}
  degrees: {type: s32, count: 655360, init: {uniform: [1, 29], seed: 2}}
  targets: {type: s32, count: 18350080, init: {uniform: [0, 655360], seed: 3}}
  lengths: {type: u16, count: 18350080, init: {uniform: [1, 1000], seed: 4}}
  distances: {type: u32, count: 655360, init: {uniform: [4000, 6000], seed: 5}}
  next: {type: u32, count: 655360, init: {uniform: [4000, 6000], seed: 5}}
  near: {type: u32, count: 20480}
  far: {type: u32, count: 20480}
launches:
  - kernel: relax_near_edges
    grid: [384]
    block: [256]
    args: [28, 5000, frontier, degrees, targets, lengths, distances, next, near, far]
outputs:
  next: exact
  near: exact
  far: exact
