# A round of min-sum belief propagation in a Potts model: 192K nodes with 4 edges and 16 labels
# each.
# Triton 3.6.0 for sm_90: NODES=32, EDGES=4, L=16, num_warps=4, num_stages=3
ptx: pass_beliefs.ptx
buffers:
  costs: {type: s16, count: 3145728, init: {uniform: [0, 1000], seed: 1}}
  opposites: {type: s32, count: 786432, init: {uniform: [0, 786432], seed: 2}}
  penalties: {type: s32, count: 786432, init: {uniform: [200, 800], seed: 3}}
  messages: {type: s16, count: 12582912, init: {uniform: [0, 500], seed: 4}}
  out: {type: s16, count: 12582912}
  labels: {type: u8, count: 196608}
launches:
  - kernel: pass_beliefs
    grid: [6144]
    block: [128]
    shared: 4096
    args: [costs, opposites, penalties, messages, out, labels, null, null]
outputs:
  out: exact
  labels: exact
