# GeForce RTX 3090. Not checked against a card; h100.yaml explains the marks.
# What is not here is the A100's, and so assumed.
format: 1
extends: a100
name: rtx3090
device: NVIDIA GeForce RTX 3090
compute_capability: 86                # published

layout:                               # published: 82 SMs in 7 GPCs
  tpcs_per_gpc: 6
  disabled_tpcs: [1]

sm:
  clock_mhz: 1695                     # MHz, published
  max_threads: 1536                   # published
  max_warps: 48                       # published
  max_blocks: 16                      # published
  tensor_fmas_per_cycle: 64           # 1/cycle, published, with f32 sums
  tensor_narrow_sum_speedup: 2        # published
  warpgroup_fmas_per_cycle: 64        # 1/cycle, published: the same peak, with no wgmma
  tensor_fp64_fmas_per_cycle: 0.5     # 1/cycle, assumed: as the FP64 pipe

ops:                                  # intervals are published, and latencies assumed
  fp32: {pipe: fma, latency: 4, interval: 1}
  multiply: {pipe: fma_heavy, latency: 4, interval: 2}
  multiply_wide: {pipe: fma_heavy, interval: 4}
  fp16: {pipe: fp16, latency: 6, interval: 2}
  fp64: {pipe: fp64, latency: 64, interval: 64}

shared:
  carve_outs: [8, 16, 32, 64, 100]    # KiB, published
  max_per_block: 99KiB                # published

l1:
  size: 128KiB                        # published

l2:
  size: 6MiB                          # published
  clock_mhz: 1695                     # MHz, assumed
  partitions: 1                       # published
  slices_per_partition: 48            # assumed: four to a memory controller
  latency: 90                         # cycles, assumed: a hit takes about 220
  far_latency: 0                      # one partition
  read_bytes_per_cycle: 32            # assumed

dram:
  kind: GDDR6X                        # published
  size: 24GiB                         # published
  clock_mhz: 9751                     # MHz, published: 936 GB/s
  channels: 24                        # published: 384 bits
  channel_bits: 16                    # published
  row_size: 2KiB                      # assumed
  latency_ns: 115                     # ns, assumed

host:
  copy_engines: 2                     # assumed
