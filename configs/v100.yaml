# Tesla V100 SXM2, 16 GB. Not checked against a card; h100.yaml explains the marks.
# What is not here is the A100's, and so assumed.
format: 1
extends: a100
name: v100
device: Tesla V100-SXM2-16GB
compute_capability: 70                # published

layout:                               # published: 80 SMs in 6 GPCs; which TPCs are off is assumed
  gpcs: 6
  tpcs_per_gpc: 7
  disabled_tpcs: [1, 1]

sm:
  clock_mhz: 1530                     # MHz, published
  tensor_fmas_per_cycle: 128          # 1/cycle, published
  warpgroup_fmas_per_cycle: 128       # 1/cycle, published: the same peak, with no wgmma

ops:
  fp16: {pipe: fp16, latency: 6, interval: 2}                 # published interval; latency assumed

shared:
  carve_outs: [0, 8, 16, 32, 64, 96]  # KiB, published
  max_per_block: 96KiB                # published
  reserved_per_block: 0               # published
  granule: 256                        # bytes, published
  latency: 19                         # cycles, assumed

l1:
  size: 128KiB                        # published
  latency: 28                         # cycles, assumed

l2:
  size: 6MiB                          # published
  clock_mhz: 1200                     # MHz, assumed
  partitions: 1                       # published
  slices_per_partition: 64            # assumed: two to a channel
  latency: 65                         # cycles, assumed: a hit takes about 193
  far_latency: 0                      # one partition
  read_bytes_per_cycle: 32            # assumed

dram:
  kind: HBM2                          # published
  size: 16GiB                         # published
  clock_mhz: 877                      # MHz, published: 898 GB/s
  channels: 64                        # published: 4096 bits
  latency_ns: 95                      # ns, assumed

pcie:
  generation: 3                       # published
