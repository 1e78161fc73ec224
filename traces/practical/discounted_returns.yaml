# A linear recurrence along 2048 rows of 1024, as a scan.
# Triton 3.6.0 for sm_90: WIDTH=1024, num_warps=4, num_stages=3
ptx: discounted_returns.ptx
buffers:
  rewards: {type: f32, count: 2097152, init: {uniform: [0, 1], seed: 1}}
  discounts: {type: f32, count: 2097152, init: {uniform: [0.9, 1], seed: 2}}
  out: {type: f32, count: 2097152}
launches:
  - kernel: discounted_returns
    grid: [2048]
    block: [128]
    shared: 64
    args: [rewards, discounts, out, null, null]
outputs:
  out: {rtol: 1.0e-05, atol: 0.0}
