# NVIDIA B200, 180 GB: two dies, each a partition of L2. Checked only against published figures; h100.yaml explains the
# marks. The measurements are SemiAnalysis's (SA), Chips and Cheese's (CC) and FlashGPU-Sim's (FG).
# What is not here is the H100's, and so assumed.
format: 1
extends: h100
name: b200
device: NVIDIA B200
compute_capability: 100               # published

layout:                               # published: 148 SMs (CC), in two GPCs of 20 and six of 18 (FG)
  tpcs_per_gpc: 10
  disabled_tpcs: [1, 1, 1, 0, 1, 1, 1]

sm:
  clock_mhz: 1965                     # MHz, published (SA)
  tensor_fmas_per_cycle: 256          # 1/cycle, assumed: mma.sync reaches a quarter of the peak
  warpgroup_fmas_per_cycle: 1024      # 1/cycle, published: 8,192 FLOP a cycle an SM (SA)
  tensor_fp64_fmas_per_cycle: 16      # 1/cycle, published: 37 TFLOP/s

ops:
  warpgroup_mma: {latency: 29}        # fitted: a product of 64 columns takes 136 cycles with its commit and wait (SA)

l1:
  latency: 39                         # cycles, published (CC)

crossbar:
  sm_read_bytes_per_cycle: 128        # published (FG)
  sm_write_bytes_per_cycle: 64        # assumed
  gpc_read_bytes_per_cycle: 1200      # fitted: L2 gives 16.8 to 21 TB/s (CC)
  gpc_write_bytes_per_cycle: 800      # assumed

l2:
  size: 132644864                     # bytes, published (SA)
  slices_per_partition: 92            # assumed: they divide the size, and give that rate
  latency: 120                        # cycles, fitted: a near hit takes about 150 ns (CC)
  far_latency: 400                    # cycles, assumed: across the link between the dies

dram:
  kind: HBM3e                         # published
  size: 179GiB                        # assumed: what is left of 180
  clock_mhz: 3996                     # MHz, published (FG)
  channels: 120                       # fitted: reads reach 7.26 TB/s (SA)
  row_switch_ns: 0.16                 # ns, assumed: as many transfers as on an H100
  activate_gap_ns: 1.5                # ns, assumed, likewise

links:
  nvlink_gb_per_s: 50                 # published

power:
  limit_w: 1000                       # W, published
  reserve_j: 83                       # J, scaled from the H100's by that limit, as are the next two
  idle_w: 126
  memory_idle_w: 51
  reference_mhz: 1965                 # MHz, published
  tensor_clock_mhz: 0                 # assumed
  tensor_load_slope: 0                # assumed

# Not measured. They are the H100's, but for this one, which is scaled as the published limit is for each multiply-add
# of the tensor cores' peak.
energy:
  warpgroup_mma: {base_pj: 0.211, data_pj: 1.04}
