# Rendezvous hashing: each of 384K keys goes to whichever of 32 servers hashes highest with it.
# Triton 3.6.0 for sm_90: KEYS=512, num_warps=4, num_stages=3
ptx: choose_servers.ptx
buffers:
  keys: {type: u64, count: 393216, init: {uniform: [0, 4611686018427387904], seed: 1}}
  servers: {type: u64, count: 32, init: {uniform: [0, 4611686018427387904], seed: 2}}
  owners: {type: s32, count: 393216}
launches:
  - kernel: choose_servers
    grid: [768]
    block: [128]
    shared: 0
    args: [keys, servers, owners, 32, null, null]
outputs:
  owners: exact
