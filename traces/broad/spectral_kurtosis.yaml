# The statistic that shows radio interference, for 64 spans of 128 samples in 4096 channels. The
# tolerance allows for approximate division and fused products.
# Triton 3.6.0 for sm_90: M=128, CHANNELS=512, num_warps=4, num_stages=3
ptx: spectral_kurtosis.ptx
buffers:
  voltages: {type: s16, count: 33554432, init: {uniform: [-32768, 32768], seed: 1}}
  out: {type: f32, count: 262144}
launches:
  - kernel: spectral_kurtosis
    grid: [8, 64]
    block: [128]
    shared: 0
    args: [voltages, out, 4096, null, null]
outputs:
  out: {rtol: 1.0e-05, atol: 1.0e-05}
