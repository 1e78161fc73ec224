# Eight descents in each of 4096 trees of 48 nodes.
ptx: searches.ptx
buffers:
  priors: {type: f16, count: 6291456, init: {uniform: [0, 0.0625], seed: 1}}
  rewards: {type: f32, count: 6291456, init: {uniform: [0, 2], seed: 2}}
  children: {type: u8, count: 6291456, init: {uniform: [0, 10], seed: 3}}
  visits: {type: u16, count: 6291456, init: {uniform: [2, 10], seed: 4}}
  leaves: {type: s32, count: 32768}
launches:
  - kernel: select_leaves
    grid: [1024]
    block: [32, 4]
    args: [48, 8, 1.25, priors, rewards, children, visits, leaves]
outputs:
  visits: exact
  leaves: exact
