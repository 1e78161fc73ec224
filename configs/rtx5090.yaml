# GeForce RTX 5090. No first-hand measurement of its memory was found, so it is not checked; h100.yaml explains the
# marks. FG marks a value of FlashGPU-Sim's config, which was fitted to a card.
# What is not here is the RTX 4090's, and so assumed.
format: 1
extends: rtx4090
name: rtx5090
device: NVIDIA GeForce RTX 5090
compute_capability: 120               # published

layout:                               # published: 170 SMs in 11 GPCs; which TPCs are off is assumed
  tpcs_per_gpc: 8
  disabled_tpcs: [1, 1, 1]

dispatch:
  max_cluster_blocks: 8               # published

sm:
  clock_mhz: 2580                     # MHz, published (FG)

ops:
  tensor: {latency: 2}                # published: an m16n8k16 takes 34 cycles, and another can follow in 32 (FG)

shared:
  latency: 29                         # cycles, published (FG)

l1:
  latency: 39                         # cycles, published (FG)

l2:
  size: 96MiB                         # published
  clock_mhz: 2317                     # MHz, published (FG)
  slices_per_partition: 48            # assumed: 2 MiB each
  latency: 180                        # cycles, assumed: with the crossbar, FG's fixed delay of 322

dram:
  kind: GDDR7                         # published
  size: 32GiB                         # published
  clock_mhz: 14001                    # MHz, published: 1792 GB/s
  channels: 32                        # published: 512 bits
  latency_ns: 165                     # ns, assumed: FG's fixed delay of 500 cycles

pcie:
  generation: 5                       # published

power:
  limit_w: 575                        # W, published
  reserve_j: 48                       # J, scaled from the H100's by that limit, as are the next two
  idle_w: 72
  memory_idle_w: 30
  reference_mhz: 2580                 # MHz, published

# Scaled from the H100's, and not measured. Those of the chip are 0.49 times as much, as is the published limit for each
# cycle of each SM. Those of DRAM are assumed to be 1.3 times as much for GDDR7.
energy:
  launch: {base_pj: 4750000}
  sm_cycle: {base_pj: 12.4}
  block: {base_pj: 8180}
  instruction: {base_pj: 66.4}
  operand: {base_pj: 0.563, data_pj: 0.554}
  fp32: {base_pj: 0.578, data_pj: 1.37}
  alu: {base_pj: 0.556, data_pj: 1.18}
  multiply: {base_pj: 1.24, data_pj: 2.76}
  fp16: {base_pj: 0.976, data_pj: 2.33}
  fp64: {base_pj: 3.36, data_pj: 9.23}
  transcendental: {base_pj: 1.21, data_pj: 2.33}
  mma: {base_pj: 0.322, data_pj: 0.629}
  warpgroup_mma: {base_pj: 0.161, data_pj: 0.79}
  request: {base_pj: 216}
  pass: {base_pj: 87.4, data_pj: 154}
  crossbar: {base_pj: 36.7, data_pj: 103}
  l2: {base_pj: 47.8, data_pj: 239}
  l2_cycle: {base_pj: 431}
  fabric: {base_pj: 27.4, data_pj: 154}
  atomic: {base_pj: 24.5}
  dram: {base_pj: 1610, data_pj: 688}
  dram_row: {base_pj: 1280}
