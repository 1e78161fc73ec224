# GeForce RTX 2070 SUPER. Not checked against a card: "fitted" values reproduce a third party's published
# microbenchmarks of one, and h100.yaml explains the other marks. What is not here is the V100's, and so assumed.
format: 1
extends: v100
name: rtx2070super
device: NVIDIA GeForce RTX 2070 SUPER
compute_capability: 75                # published

layout:                               # published: 40 SMs; 5 GPCs is assumed
  gpcs: 5
  tpcs_per_gpc: 4
  disabled_tpcs: []

sm:
  clock_mhz: 1785                     # MHz, published
  max_threads: 1024                   # published
  max_warps: 32                       # published
  max_blocks: 16                      # published
  tensor_fmas_per_cycle: 64           # 1/cycle, published, with f32 sums
  tensor_narrow_sum_speedup: 2        # published
  warpgroup_fmas_per_cycle: 64        # 1/cycle, published: the same peak, with no wgmma

ops:
  fp64: {pipe: fp64, latency: 64, interval: 64}               # published interval; latency assumed

shared:
  carve_outs: [32, 64]                # KiB, published
  max_per_block: 64KiB                # published
  latency: 22                         # cycles, published

l1:
  size: 96KiB                         # published
  latency: 32                         # cycles, published
  cycles_per_pass: 1.055              # cycles, fitted: shared memory gives 111.7 bytes a cycle

l2:
  size: 4MiB                          # published
  clock_mhz: 1785                     # MHz, fitted with the slices: 1811 GB/s
  slices_per_partition: 32            # assumed: four to a memory controller
  latency: 82                         # cycles, fitted: a hit takes 214

dram:
  kind: GDDR6                         # published
  size: 7782MiB                       # published: 7.60 GiB
  clock_mhz: 7001                     # MHz, published: 448 GB/s
  channels: 16                        # published: 256 bits
  channel_bits: 16                    # published
  row_size: 2KiB                      # assumed
  latency_ns: 118                     # ns, fitted: a miss takes 471 cycles
  refresh_share: 0.12                 # fitted: reads reach 390 GB/s and writes 395
  turnaround_ns: 12                   # ns, fitted: a copy reaches 361 GB/s

links:
  nvlinks: 0                          # assumed: no bridge is fitted
  latency_ns: 700                     # assumed
  peer_access: false                  # assumed: GeForce's driver refuses it over PCIe

power:
  limit_w: 215                        # W, published
  reserve_j: 18                       # J, scaled from the H100's by that limit, as are the next two
  idle_w: 27
  memory_idle_w: 11
  reference_mhz: 1785                 # MHz, published

# Scaled from the H100's, and not measured. Those of the chip are 1.12 times as much, as is the published limit for each
# cycle of each SM. Those of DRAM are assumed to be 1.6 times as much for GDDR6.
energy:
  launch: {base_pj: 10900000}
  sm_cycle: {base_pj: 28.5}
  block: {base_pj: 18800}
  instruction: {base_pj: 153}
  operand: {base_pj: 1.29, data_pj: 1.27}
  fp32: {base_pj: 1.33, data_pj: 3.14}
  alu: {base_pj: 1.28, data_pj: 2.7}
  multiply: {base_pj: 2.85, data_pj: 6.34}
  fp16: {base_pj: 2.24, data_pj: 5.36}
  fp64: {base_pj: 7.72, data_pj: 21.2}
  transcendental: {base_pj: 2.79, data_pj: 5.36}
  mma: {base_pj: 0.74, data_pj: 1.45}
  warpgroup_mma: {base_pj: 0.37, data_pj: 1.81}
  request: {base_pj: 495}
  pass: {base_pj: 201, data_pj: 354}
  crossbar: {base_pj: 84.3, data_pj: 236}
  l2: {base_pj: 110, data_pj: 548}
  l2_cycle: {base_pj: 990}
  fabric: {base_pj: 62.9, data_pj: 354}
  atomic: {base_pj: 56.2}
  dram: {base_pj: 1980, data_pj: 847}
  dram_row: {base_pj: 1570}
