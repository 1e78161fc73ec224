# NVIDIA A100 SXM4, 80 GB. Not checked against a card; h100.yaml explains the marks.
# What is not here is the H100's, and so assumed.
format: 1
extends: h100
name: a100
device: NVIDIA A100-SXM4-80GB
compute_capability: 80                # published

layout:                               # published: 108 SMs in 7 GPCs; which TPCs are off is assumed
  gpcs: 7
  tpcs_per_gpc: 8
  disabled_tpcs: [1, 1]

dispatch:
  max_cluster_blocks: 1               # published: no clusters

sm:
  clock_mhz: 1410                     # MHz, published
  wide_multiply_issue_cycles: 1       # cycles, assumed
  xu_shares_float_port: false         # assumed
  tensor_fmas_per_cycle: 256          # 1/cycle, published
  warpgroup_fmas_per_cycle: 256       # 1/cycle, published: the same peak, with no wgmma
  tensor_fp64_fmas_per_cycle: 16      # 1/cycle, published

ops:                                  # intervals are published, and latencies assumed
  fp32: {pipe: fma, latency: 4, interval: 2}
  multiply: {pipe: fma, latency: 4, interval: 2}
  multiply_wide: {pipe: fma, interval: 4}
  fp16: {pipe: fp16, latency: 6, interval: 1}
  fp16_widen: {pipe: fp16, latency: 5, interval: 2}
  fp64: {pipe: fp64, latency: 8, interval: 4}

shared:
  carve_outs: [8, 16, 32, 64, 100, 132, 164]                  # KiB, published
  max_per_block: 163KiB               # published

l1:
  size: 192KiB                        # published
  latency: 33                         # cycles, assumed

crossbar:
  latency: 50                         # cycles, assumed with l2.latency: a near hit takes about 210
  sm_read_bytes_per_cycle: 64         # published
  merge_group: 0                      # assumed

l2:
  size: 40MiB                         # published
  clock_mhz: 1275                     # MHz, assumed
  latency: 77                         # cycles, assumed
  far_latency: 160                    # cycles, assumed

dram:
  kind: HBM2e                         # published
  size: 79GiB                         # assumed: what is left of 80
  clock_mhz: 1593                     # MHz, published: 2039 GB/s
  channels: 80                        # published: 5120 bits
  banks: 16                           # assumed
  write_batch: 32                     # requests, assumed
  activate_ns: 14                     # ns, assumed, as are the times below
  precharge_ns: 14
  row_cycle_ns: 45
  turnaround_ns: 8
  refresh_interval_ns: 3900
  activate_gap_ns: 4
  refresh_share: 0.08                 # assumed

pcie:
  generation: 4                       # published

links:
  nvlinks: 12                         # published

power:
  limit_w: 400                        # W, published
  reserve_j: 33                       # J, scaled from the H100's by that limit, as are the next two
  idle_w: 50
  memory_idle_w: 21
  reference_mhz: 1410                 # MHz, published
  tensor_clock_mhz: 0                 # assumed
  tensor_load_slope: 0                # assumed

# Scaled from the H100's, and not measured. Those of the chip are 0.98 times as much, as is the published limit for each
# cycle of each SM. Those of DRAM are assumed to be 1.1 times as much for HBM2e.
energy:
  launch: {base_pj: 9520000}
  sm_cycle: {base_pj: 24.9}
  block: {base_pj: 16400}
  instruction: {base_pj: 133}
  operand: {base_pj: 1.13, data_pj: 1.11}
  fp32: {base_pj: 1.16, data_pj: 2.74}
  alu: {base_pj: 1.11, data_pj: 2.36}
  multiply: {base_pj: 2.49, data_pj: 5.53}
  fp16: {base_pj: 1.96, data_pj: 4.68}
  fp64: {base_pj: 6.74, data_pj: 18.5}
  transcendental: {base_pj: 2.43, data_pj: 4.68}
  mma: {base_pj: 0.646, data_pj: 1.26}
  warpgroup_mma: {base_pj: 0.323, data_pj: 1.58}
  request: {base_pj: 432}
  pass: {base_pj: 175, data_pj: 309}
  crossbar: {base_pj: 73.6, data_pj: 206}
  l2: {base_pj: 95.7, data_pj: 478}
  l2_cycle: {base_pj: 864}
  fabric: {base_pj: 54.8, data_pj: 309}
  atomic: {base_pj: 49}
  dram: {base_pj: 1360, data_pj: 582}
  dram_row: {base_pj: 1080}
