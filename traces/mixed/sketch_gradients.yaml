# A count sketch of 2M gradients, in 5 rows of 128K. The tolerance allows for the order of the float
# atomics.
# Triton 3.6.0 for sm_90: ROWS=5, BITS=17, VALUES=1024, num_warps=4, num_stages=3
ptx: sketch_gradients.ptx
buffers:
  gradients: {type: bf16, count: 2097152, init: {uniform: [-1, 1], seed: 1}}
  salts: {type: s32, count: 5, init: {uniform: [0, 2147483647], seed: 2}}
  sketch: {type: f32, count: 655360}
launches:
  - kernel: sketch_gradients
    grid: [2048]
    block: [128]
    shared: 2048
    args: [gradients, salts, sketch, null, null]
outputs:
  sketch: {rtol: 1.0e-05, atol: 1.0e-05}
