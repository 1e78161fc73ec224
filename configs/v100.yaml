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

links:
  nvlinks: 6                          # published; through NVSwitch, as in a DGX-2

power:
  limit_w: 300                        # W, published
  reserve_j: 25                       # J, scaled from the H100's by that limit, as are the next two
  idle_w: 38
  memory_idle_w: 15
  reference_mhz: 1530                 # MHz, published

# Scaled from the H100's, and not measured. Those of the chip are 0.92 times as much, as is the published limit for each
# cycle of each SM. Those of DRAM are assumed to be 1.2 times as much for HBM2.
energy:
  launch: {base_pj: 8880000}
  sm_cycle: {base_pj: 23.2}
  block: {base_pj: 15300}
  instruction: {base_pj: 124}
  operand: {base_pj: 1.05, data_pj: 1.04}
  fp32: {base_pj: 1.08, data_pj: 2.55}
  alu: {base_pj: 1.04, data_pj: 2.2}
  multiply: {base_pj: 2.32, data_pj: 5.16}
  fp16: {base_pj: 1.83, data_pj: 4.36}
  fp64: {base_pj: 6.29, data_pj: 17.3}
  transcendental: {base_pj: 2.27, data_pj: 4.37}
  mma: {base_pj: 0.603, data_pj: 1.18}
  warpgroup_mma: {base_pj: 0.301, data_pj: 1.48}
  request: {base_pj: 403}
  pass: {base_pj: 163, data_pj: 288}
  crossbar: {base_pj: 68.6, data_pj: 192}
  l2: {base_pj: 89.3, data_pj: 446}
  l2_cycle: {base_pj: 806}
  fabric: {base_pj: 51.2, data_pj: 288}
  atomic: {base_pj: 45.8}
  dram: {base_pj: 1480, data_pj: 635}
  dram_row: {base_pj: 1180}
