# 384 frequencies of 512 samples. The tolerance allows for the tensor cores' rounding.
ptx: signals.ptx
buffers:
  samples: {type: f16, count: 25165824, init: {uniform: [-1, 1], seed: 1}}
  visibilities: {type: f32, count: 1966080}
launches:
  - {kernel: correlate_antennas, grid: [384], block: [320], args: [512, samples, visibilities]}
outputs:
  visibilities: {rtol: 1.0e-5, atol: 2.0e-4}
