# 24 iterations on each of 256 facets.
ptx: receivers.ptx
buffers:
  beam: {type: f32, count: 16384, init: {uniform: [-0.05, 0.05], seed: 1}}
  images: {type: f32, count: 1048576, init: {uniform: [-1, 1], seed: 2}}
  sources: {type: s32, count: 6144}
  fluxes: {type: f32, count: 6144}
launches:
  - {kernel: clean_images, grid: [256], block: [256], args: [24, 0.2, beam, images, sources, fluxes]}
outputs:
  images: exact
  sources: exact
  fluxes: exact
