# A round of heavy-edge matching among 768K nodes with 4 to 14 edges each, of which 70% are free.
ptx: networks.ptx
buffers:
  degrees: {type: s32, count: 786432, init: {uniform: [4, 15], seed: 1}}
  neighbours: {type: s16, count: 11010048, init: {uniform: [-3000, 3001], seed: 2}}
  weights: {type: f32, count: 11010048, init: {uniform: [1, 16], seed: 3}}
  sizes: {type: s32, count: 786432, init: {uniform: [1, 9], seed: 4}}
  partners: {type: s32, count: 786432, init: {uniform: [-1835008, 786432], seed: 5}}
  choices: {type: s32, count: 786432}
  suitors: {type: u64, count: 786432}
launches:
  - kernel: match_heavy_edges
    grid: [3072]
    block: [256]
    args: [786432, 14, 13, degrees, neighbours, weights, sizes, partners, choices, suitors]
outputs:
  choices: exact
  suitors: exact
