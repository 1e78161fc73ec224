# 24 x 24 x 24 x 20 sites. The links are random, not unitary.
ptx: operators.ptx
buffers:
  even_links: {type: f32, count: 9953280, init: {uniform: [-0.7, 0.7], seed: 1}}
  odd_links: {type: f32, count: 9953280, init: {uniform: [-0.7, 0.7], seed: 2}}
  odd: {type: f32, count: 829440, init: {uniform: [-1, 1], seed: 3}}
  even: {type: f32, count: 829440}
launches:
  - {kernel: hop_quarks, grid: [1080], block: [128], args: [24, 20, even_links, odd_links, odd, even]}
outputs:
  even: exact
