# 1200 tours, on a map small enough for squared distances to be exact.
ptx: searches.ptx
buffers:
  tours: {type: s16, count: 307200, init: {uniform: [0, 2048], seed: 1}}
  next: {type: s16, count: 307200}
  gains: {type: s32, count: 1200}
launches:
  - {kernel: improve_tours, grid: [1200], block: [128], args: [tours, next, gains]}
outputs:
  next: exact
  gains: exact
