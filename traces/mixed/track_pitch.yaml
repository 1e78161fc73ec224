# 3072 frames, 80 samples apart.
ptx: receivers.ptx
buffers:
  sound: {type: s16, count: 246064, init: {uniform: [-8000, 8000], seed: 1}}
  periods: {type: s32, count: 3072}
  roughness: {type: f32, count: 3072}
launches:
  - {kernel: track_pitch, grid: [768], block: [32, 4], args: [80, 16, sound, periods, roughness]}
outputs:
  periods: exact
  roughness: exact
