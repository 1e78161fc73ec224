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

links:
  nvlinks: 0                          # assumed: no bridge is fitted
  latency_ns: 700                     # assumed
  peer_access: false                  # assumed: GeForce's driver refuses it over PCIe

power:
  limit_w: 350                        # W, published
  reserve_j: 29                       # J, scaled from the H100's by that limit, as are the next two
  idle_w: 44
  memory_idle_w: 18
  reference_mhz: 1695                 # MHz, published

# Scaled from the H100's, and not measured. Those of the chip are 0.94 times as much, as is the published limit for each
# cycle of each SM. Those of DRAM are assumed to be 1.6 times as much for GDDR6X.
energy:
  launch: {base_pj: 9120000}
  sm_cycle: {base_pj: 23.8}
  block: {base_pj: 15700}
  instruction: {base_pj: 128}
  operand: {base_pj: 1.08, data_pj: 1.06}
  fp32: {base_pj: 1.11, data_pj: 2.62}
  alu: {base_pj: 1.07, data_pj: 2.26}
  multiply: {base_pj: 2.39, data_pj: 5.3}
  fp16: {base_pj: 1.88, data_pj: 4.48}
  fp64: {base_pj: 6.46, data_pj: 17.7}
  transcendental: {base_pj: 2.33, data_pj: 4.48}
  mma: {base_pj: 0.619, data_pj: 1.21}
  warpgroup_mma: {base_pj: 0.309, data_pj: 1.52}
  request: {base_pj: 414}
  pass: {base_pj: 168, data_pj: 296}
  crossbar: {base_pj: 70.5, data_pj: 197}
  l2: {base_pj: 91.7, data_pj: 459}
  l2_cycle: {base_pj: 828}
  fabric: {base_pj: 52.6, data_pj: 296}
  atomic: {base_pj: 47}
  dram: {base_pj: 1980, data_pj: 847}
  dram_row: {base_pj: 1570}
