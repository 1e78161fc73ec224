# Graph attention's weights in 4 heads, for 64K nodes with up to 32 edges each.
# Triton 3.6.0 for sm_90: NODES=8, PITCH=32, H=4, num_warps=4, num_stages=3
ptx: edge_softmax.ptx
buffers:
  degrees: {type: s32, count: 65536, init: {uniform: [1, 33], seed: 1}}
  sources: {type: s32, count: 2097152, init: {uniform: [0, 65536], seed: 2}}
  outgoing: {type: f32, count: 262144, init: {uniform: [-2, 2], seed: 3}}
  incoming: {type: f32, count: 262144, init: {uniform: [-2, 2], seed: 4}}
  out: {type: f32, count: 8388608}
launches:
  - kernel: edge_softmax
    grid: [8192]
    block: [128]
    shared: 2048
    args: [degrees, sources, outgoing, incoming, out, null, null]
outputs:
  out: {rtol: 1.0e-05, atol: 0.0}
