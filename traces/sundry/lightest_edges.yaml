# 1M edges among 256K nodes.
ptx: networks.ptx
buffers:
  ends: {type: s32, count: 2097152, init: {uniform: [0, 262144], seed: 1}}
  weights: {type: u32, count: 1048576, init: {uniform: [1, 1000000], seed: 2}}
  parents: {type: s32, count: 262144, init: {uniform: [0, 262144], seed: 3}}
  lightest: {type: u64, count: 262144, init: {fill: 0x7f7f7f7f7f7f7f7f}}
launches:
  - {kernel: lightest_edges, grid: [4096], block: [256], args: [ends, weights, parents, lightest]}
outputs:
  lightest: exact
