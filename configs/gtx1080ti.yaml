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
