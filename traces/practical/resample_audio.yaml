# 20 seconds of sound.
ptx: search.ptx
buffers:
  bank: {type: f32, count: 2560, init: {uniform: [-0.06, 0.06], seed: 1}}
  in: {type: s16, count: 1764032, init: {uniform: [-32768, 32768], seed: 2}}
  out: {type: s16, count: 1920000}
launches:
  - {kernel: resample_audio, grid: [3750], block: [256], args: [bank, in, out]}
outputs:
  out: exact
