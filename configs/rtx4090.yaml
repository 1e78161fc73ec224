# GeForce RTX 4090. Checked only against published figures; h100.yaml explains the marks. The measurements are those of
# Luo et al., arXiv 2402.13499 and 2501.12084.
# What is not here is the RTX 3090's, and so assumed.
format: 1
extends: rtx3090
name: rtx4090
device: NVIDIA GeForce RTX 4090
compute_capability: 89                # published

layout:                               # published: 128 SMs in 11 GPCs; which TPCs are off is assumed
  gpcs: 11
  disabled_tpcs: [1, 1]

sm:
  clock_mhz: 2520                     # MHz, published
  max_blocks: 24                      # published

ops:
  tensor: {latency: 9}                # fitted: an m16n8k16 with f16 sums takes 24.6 cycles

shared:
  latency: 30                         # cycles, published

l1:
  latency: 43                         # cycles, published

crossbar:
  latency: 70                         # cycles, fitted with l2.latency: a hit takes 273

l2:
  size: 72MiB                         # published
  clock_mhz: 2250                     # MHz, assumed
  slices_per_partition: 36            # assumed: 2 MiB each
  latency: 90                         # cycles, fitted
  read_bytes_per_cycle: 54            # fitted: 1,708 bytes an SM cycle in all

dram:
  clock_mhz: 10501                    # MHz, published: 1008 GB/s
  latency_ns: 81                      # ns, fitted: a miss takes 541.5 cycles

power:
  limit_w: 450                        # W, published
  reserve_j: 37                       # J, scaled from the H100's by that limit, as are the next two
  idle_w: 57
  memory_idle_w: 23
  reference_mhz: 2520                 # MHz, published

# Scaled from the H100's, and not measured. Those of the chip are 0.52 times as much, as is the published limit for each
# cycle of each SM. Those of DRAM are assumed to be 1.6 times as much for GDDR6X.
energy:
  launch: {base_pj: 5050000}
  sm_cycle: {base_pj: 13.2}
  block: {base_pj: 8700}
  instruction: {base_pj: 70.7}
  operand: {base_pj: 0.599, data_pj: 0.589}
  fp32: {base_pj: 0.615, data_pj: 1.45}
  alu: {base_pj: 0.592, data_pj: 1.25}
  multiply: {base_pj: 1.32, data_pj: 2.94}
  fp16: {base_pj: 1.04, data_pj: 2.48}
  fp64: {base_pj: 3.58, data_pj: 9.82}
  transcendental: {base_pj: 1.29, data_pj: 2.48}
  mma: {base_pj: 0.343, data_pj: 0.67}
  warpgroup_mma: {base_pj: 0.171, data_pj: 0.841}
  request: {base_pj: 230}
  pass: {base_pj: 93, data_pj: 164}
  crossbar: {base_pj: 39.1, data_pj: 109}
  l2: {base_pj: 50.8, data_pj: 254}
  l2_cycle: {base_pj: 459}
  fabric: {base_pj: 29.1, data_pj: 164}
  atomic: {base_pj: 26}
  dram: {base_pj: 1980, data_pj: 847}
  dram_row: {base_pj: 1570}
