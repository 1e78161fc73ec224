# GeForce GTX 1080 Ti: Pascal, the last to keep one program counter a warp. Not checked against a card; h100.yaml
# explains the marks. What is not here is the V100's, and so assumed.
format: 1
extends: v100
name: gtx1080ti
device: NVIDIA GeForce GTX 1080 Ti
compute_capability: 61                # published

layout:                               # published: 28 SMs in 6 GPCs; which are off is assumed
  tpcs_per_gpc: 5
  sms_per_tpc: 1

sm:
  clock_mhz: 1582                     # MHz, published
  divergence: stack                   # published
  register_bank_ports: 2              # published: it has four banks

ops:                                  # one pipe does floats and integers; intervals are published, latencies assumed
  fp32: {pipe: fma, latency: 6, interval: 1}
  alu: {pipe: fma, latency: 6, interval: 1}
  move: {pipe: fma, latency: 6, interval: 1}
  multiply: {pipe: fma, latency: 13, interval: 3}             # assumed: three 16-bit multiplies
  multiply_wide: {pipe: fma, latency: 20, interval: 5}        # assumed, likewise
  fp16: {pipe: fp16, latency: 128, interval: 128}
  fp16_widen: {pipe: xu, latency: 15, interval: 4}
  fp64: {pipe: fp64, latency: 48, interval: 32}
  transcendental: {pipe: xu, latency: 15, interval: 4}

shared:
  carve_outs: [96]                    # KiB, published: it is apart from L1
  max_per_block: 48KiB                # published
  latency: 23                         # cycles, assumed

l1:
  size: 144KiB                        # published: 48 KiB beside the shared memory
  reserved: 0                         # assumed
  caches_global_loads: false          # published
  latency: 82                         # cycles, assumed

crossbar:
  latency: 40                         # cycles, assumed with l2.latency: a hit takes about 220

l2:
  size: 2816KiB                       # published
  clock_mhz: 1582                     # MHz, assumed
  slices_per_partition: 22            # assumed: two to a memory controller
  latency: 58                         # cycles, assumed

dram:
  kind: GDDR5X                        # published
  size: 11GiB                         # published
  clock_mhz: 5505                     # MHz, published: 484 GB/s
  channels: 11                        # published: 352 bits
  channel_bits: 32                    # published
  row_size: 2KiB                      # assumed
  refresh_share: 0.2                  # assumed: GDDR5X sustains about three quarters of its peak

host:
  copy_engines: 2                     # assumed

links:
  nvlinks: 0                          # published
  latency_ns: 700                     # assumed

power:
  limit_w: 250                        # W, published
  reserve_j: 21                       # J, scaled from the H100's by that limit, as are the next two
  idle_w: 31
  memory_idle_w: 13
  reference_mhz: 1582                 # MHz, published

# Scaled from the H100's, and not measured. Those of the chip are 2.11 times as much, as is the published limit for each
# cycle of each SM. Those of DRAM are assumed to be 1.8 times as much for GDDR5X.
energy:
  launch: {base_pj: 20400000}
  sm_cycle: {base_pj: 53.5}
  block: {base_pj: 35200}
  instruction: {base_pj: 286}
  operand: {base_pj: 2.42, data_pj: 2.38}
  fp32: {base_pj: 2.49, data_pj: 5.88}
  alu: {base_pj: 2.39, data_pj: 5.06}
  multiply: {base_pj: 5.35, data_pj: 11.9}
  fp16: {base_pj: 4.2, data_pj: 10}
  fp64: {base_pj: 14.5, data_pj: 39.7}
  transcendental: {base_pj: 5.22, data_pj: 10.1}
  mma: {base_pj: 1.39, data_pj: 2.71}
  warpgroup_mma: {base_pj: 0.694, data_pj: 3.4}
  request: {base_pj: 929}
  pass: {base_pj: 376, data_pj: 663}
  crossbar: {base_pj: 158, data_pj: 442}
  l2: {base_pj: 206, data_pj: 1030}
  l2_cycle: {base_pj: 1860}
  fabric: {base_pj: 118, data_pj: 664}
  atomic: {base_pj: 105}
  dram: {base_pj: 2220, data_pj: 952}
  dram_row: {base_pj: 1770}
