# NVIDIA H100 SXM, 80 GB. Each value is marked with its source:
#   measured   on an H100 80GB HBM3, by microbenchmark or from the driver
#   fitted     chosen so that a simulated microbenchmark gives the measured figure beside it
#   tuned      chosen to match whole workloads, those in traces/ among them, so their accuracy is no test of it
#   published  by NVIDIA, JEDEC or a paper
#   assumed    none of those
format: 1
name: h100
device: NVIDIA H100 80GB HBM3
compute_capability: 90                # measured
devices: 1                            # assumed; --devices sets it

layout:                               # measured: six GPCs of 16 SMs and two of 18
  gpcs: 8
  tpcs_per_gpc: 9
  sms_per_tpc: 2
  disabled_tpcs: [1, 1, 1, 1, 1, 1]

dispatch:
  placer: spread                      # measured: even over TPCs and SMs, and numbered GPC by GPC
  cycles_per_block: 1.1965            # cycles, measured
  cycles_per_warp: 2                  # cycles, measured
  cycles_per_new_sm: 2                # cycles, fitted: the last of 132 SMs has its parameters 300 after the first
  turnaround: 280                     # cycles, measured: empty blocks follow one another on an SM
  start_ns: 1300                      # ns, fitted with end_ns: an empty kernel takes 4540 cycles
  end_ns: 960                         # ns, fitted
  max_cluster_blocks: 16              # published
  cancel_latency: 250                 # cycles, fitted: a B200 answers in 290 (FlashGPU-Sim); Hopper cannot cancel

sm:
  clock_mhz: 1980                     # MHz, measured
  schedulers: 4                       # published
  scheduler: gto                      # measured: the oldest block's warps go first, though among themselves they take turns
  divergence: independent             # published
  max_threads: 2048                   # measured
  max_warps: 64                       # measured
  max_blocks: 32                      # measured
  max_threads_per_block: 1024         # measured
  registers: 65536                    # measured
  max_registers_per_thread: 255       # published
  register_granule: 256               # registers, published
  guard_latency: 13                   # cycles, measured: the stall count that ptxas writes
  cross_pipe_latency: 1               # cycles, measured
  register_bank_ports: 1              # measured: an FFMA on three fresh registers takes two cycles
  operand_window: 3                   # cycles, published for Ampere (Huerta et al.)
  taken_branch_latency: 10            # cycles, fitted: a loop of one FFMA takes 29 a trip
  divergence_latency: 12              # cycles, fitted: a diverged if/else costs 23 more than its sides
  barrier_cycles_per_warp: 2          # cycles, measured
  cluster_barrier_latency: 100        # cycles, measured: a cluster barrier less its fence
  wide_multiply_issue_cycles: 3       # cycles, measured: among other arithmetic, an IMAD.WIDE costs three issues
  wide_load_issue_cycles: 3           # cycles, measured likewise, for LDS.128
  tensor_issue_cycles: 4              # cycles, measured likewise, for HMMA
  store_issue_cycles: 2               # cycles, measured likewise, for STS
  xu_shares_float_port: true          # measured likewise: MUFU, F2I and POPC cost two issues
  match_latency_per_value: 11         # cycles, measured
  constant_cycles_per_address: 2      # cycles, measured
  tensor_fmas_per_cycle: 341          # 1/cycle, measured: an m16n8k16 every 6 cycles
  tensor_narrow_sum_speedup: 1        # published
  warpgroup_fmas_per_cycle: 512       # 1/cycle, published
  warpgroup_queue_depth: 6            # measured: the ninth in a row issues when the third starts
  tensor_fp64_fmas_per_cycle: 32      # 1/cycle, published

ops:                                  # latency and interval in cycles
  fp32: {pipe: fma, latency: 4, interval: 1}                  # measured
  alu: {pipe: alu, latency: 4, interval: 2}                   # measured
  move: {pipe: alu, latency: 4, interval: 2}                  # measured
  multiply: {pipe: fma_heavy, latency: 4, interval: 2}        # measured
  multiply_wide: {pipe: fma_heavy, latency: 9, interval: 4}   # measured
  fp16: {pipe: fp16, latency: 6, interval: 1}                 # measured interval; latency assumed
  fp16_widen: {pipe: fma_heavy, latency: 5, interval: 2}      # measured: it takes turns with IMAD
  fp64: {pipe: fp64, latency: 8, interval: 2}                 # measured
  uniform: {pipe: uniform, latency: 5, interval: 2}           # measured: the stall count that ptxas writes
  tensor: {pipe: tensor, latency: 18, interval: 4}            # measured
  tensor_fp64: {pipe: tensor, latency: 18, interval: 16}      # measured
  branch: {pipe: cbu, latency: 7, interval: 2}                # measured: its stall count, and resolving it
  converge: {pipe: cbu, latency: 1, interval: 1}              # measured: the stall count of BSSY
  transcendental: {pipe: xu, latency: 17, interval: 8}        # measured
  special_read: {pipe: lsu, latency: 25, interval: 4}         # measured latency; the card counts S2R in that pipe
  constant_load: {pipe: adu, latency: 28, interval: 8}        # measured
  shuffle: {pipe: lsu, latency: 26, interval: 4}              # measured
  warp_reduce: {pipe: adu, latency: 44, interval: 8}          # measured
  warp_match: {pipe: adu, latency: 35, interval: 8}           # measured
  memory: {pipe: lsu, latency: 1, interval: 2}                # assumed
  barrier: {pipe: adu, latency: 12, interval: 2}              # measured
  fence: {pipe: lsu, latency: 650, interval: 2}               # measured
  sleep: {pipe: cbu, latency: 32, interval: 1}                # assumed
  warpgroup_mma: {pipe: tensor, latency: 65, interval: 4}     # published (FlashGPU-Sim's calibration)
  group_commit: {pipe: cbu, latency: 1, interval: 1}          # assumed
  group_wait: {pipe: cbu, latency: 4, interval: 1}            # assumed

ptxas:                                # of CUDA 13.0
  words_per_gap: 10                   # tuned with the next three: the register counts of the kernels in traces/
  spare_registers: 3                  # tuned
  words_per_recomputed: 30            # tuned
  words_per_model_error: 4            # tuned
  words_before_recomputing: 6         # tuned with the next three: where ptxas puts the loads of those kernels
  words_held_back: 1                  # tuned
  least_spare_words: 2                # tuned
  speedup_worth_occupancy: 2.1        # tuned
  speedup_of_two_steps: 2.5           # tuned: the occupancy of kernels that ptxas compiled
  same_bank_share: 0.14               # measured: the machine code of those kernels
  pipe_load_decay: 0.95               # assumed: about the last twenty instructions count
  load_scoreboards: 4                 # assumed: of the six that a warp has, two are kept for quicker results

tensor_memory:                        # the B200's; Hopper has none
  load_latency: 38                    # cycles, fitted: a dependent load takes 44 (FlashGPU-Sim)
  cycles_per_column: 0.5              # cycles, published: 64 columns take 75 (FlashGPU-Sim)
  pair_latency: 34                    # cycles, published (SemiAnalysis)

shared:
  carve_outs: [8, 16, 32, 64, 100, 132, 164, 196, 228]        # KiB, measured
  max_per_block: 227KiB               # measured
  default_max_per_block: 48KiB        # measured
  reserved_per_block: 1KiB            # measured
  granule: 128                        # bytes, published
  latency: 23                         # cycles, measured
  latency_per_pass: 2                 # cycles, measured
  latency_per_wide_pass: 1            # cycles, measured
  atomic_latency: 27                  # cycles, measured
  float_atomic_cycles: 94             # cycles, measured
  remote_latency: 181                 # cycles, published (Luo et al., arXiv 2501.12084)
  remote_cycles_per_sector: 2         # cycles, measured; an atomic takes two such

l1:
  size: 256KiB                        # published
  reserved: 8KiB                      # measured: it holds 240 KiB beside the smallest carve-out
  ways: 4                             # measured: a chase of 512 to 3,584 random lines
  replacement: keep_reused            # measured: a table of 128 KiB misses 24% beside a stream, where LRU gives 39%
  prefetcher: none                    # assumed
  caches_global_loads: true           # measured
  latency: 31                         # cycles, measured
  lines_per_cycle: 4                  # measured
  cycles_per_pass: 1                  # cycles, measured
  issue_interval: 4                   # cycles, measured
  queue_depth: 16                     # tuned: lg_throttle stalls
  max_pending_reads: 1024             # lines, assumed
  max_pending_writes: 256             # lines, assumed
  send_queue_lines: 28                # lines, measured: how long a hit waits behind scattered stores
  passes_that_stores_outlast: 8       # assumed: the crossbar has that much of their data at hand
  write_merge_lines: 32               # lines, tuned: the sectors that reach L2
  write_merge_window: 24              # cycles, measured: stores of four lines merge 24 cycles apart, and not 28
  write_merge_depth: 16               # lines, measured: four schedulers' stores merge at 4 lines each, and not at 8
  store_pass_factor: 1.28             # measured: what stores take from a loop of shared loads
  bulk_copy_latency: 170              # cycles, published (Luo et al.)

instruction_cache:
  size: 32KiB                         # measured
  line: 512                           # bytes, fitted: a longer loop takes 2.2 cycles an instruction
  miss_latency: 64                    # cycles, measured

constant_cache:
  size: 2KiB                          # published
  line: 64                            # bytes, measured
  miss_latency: 75                    # cycles, measured

gpc_cache:
  size: 128KiB                        # measured
  ways: 8                             # assumed; 61% of fetches hit in a loop of 150 KiB
  code_line: 1KiB                     # fitted: a longer loop takes 5.5 cycles an instruction
  constant_line: 256                  # bytes, measured
  preloaded_code: 64KiB               # measured

tlb:
  page: 32MiB                         # published for Ampere (Zhang et al., CCS 2023): 16 pages of 2 MiB to an entry
  entries: 16                         # measured: a chase slows beyond 512 MiB
  miss_latency: 9                     # cycles, measured
  gpc_entries: 2048                   # published for Ampere; a chase is no slower up to 64 GiB
  gpc_ways: 8                         # published for Ampere
  walk_latency: 95                    # cycles, fitted on an H200: a chase over 2,200 pages is 58 cycles slower

crossbar:
  latency: 70                         # cycles, fitted with l2.latency: a near hit takes 280
  sm_read_bytes_per_cycle: 120        # measured
  sm_write_bytes_per_cycle: 32        # measured
  gpc_read_bytes_per_cycle: 546       # measured
  gpc_write_bytes_per_cycle: 394      # measured
  cycles_per_request: 1               # cycles, measured
  merge_group: 4                      # reads, measured: five SMs that read a line at once make two accesses
  merge_window: 55                    # cycles, measured: a second SM's read joins at 50 cycles' lag, and not at 100
  merge_entries: 128                  # reads, tuned: the L2 reads of matrix products

l2:
  size: 50MiB                         # measured
  clock_mhz: 1700                     # MHz, measured
  partitions: 2                       # measured
  slices_per_partition: 40            # published
  ways: 16                            # assumed
  max_dirty_ways: 6                   # fitted: about 17 MB of a long stream of writes stays in L2
  max_partial_ways: 2                 # measured: 4 to 8 MB of partly written lines stay, by how many sectors each has
  max_pending_fetches: 112            # lines, tuned: copies with many loads in flight, whose writes wait behind them
  replacement: lru                    # assumed
  prefetcher: none                    # assumed
  latency: 106                        # cycles, fitted
  far_latency: 200                    # cycles, measured
  read_bytes_per_cycle: 64            # published
  write_bytes_per_cycle: 30           # fitted: 2015 bytes an SM cycle in all
  cycles_per_request: 1.08            # L2 cycles, fitted: scattered reads, which load the busiest slice 4 to 10% over the mean
  queue_cycles: 24                    # cycles, tuned: kernels that load several of a slice's ports at once
  write_cycles_per_request: 1         # L2 cycles, measured: one packet
  partial_write_cycles: 2             # L2 cycles, measured: every SM stores to one word
  fill_bytes_per_cycle: 128           # measured: the peak of lts__d_sectors
  fabric_bytes_per_cycle: 16          # measured: two slices share a link, by lts__ltcfabric2ltc_cycles_active
  atomic_cycles_per_sector: 1.09      # L2 cycles, fitted: 6.3 lanes a cycle on one line
  atomic_cycles_per_request: 1.5      # L2 cycles, fitted: 45 scattered lanes a cycle
  atomic_cycles_per_reply: 0.53       # L2 cycles, fitted: 32 scattered lanes a cycle
  atomic_same_address_cycles: 1.25    # L2 cycles, fitted: 0.69 lanes a cycle
  atomic_same_address_float_cycles: 3 # L2 cycles, fitted: 0.29 lanes a cycle

dram:
  kind: HBM3                          # published
  size: 85017493504                   # bytes, measured
  clock_mhz: 2619                     # MHz, measured
  channels: 80                        # published
  channel_bits: 64                    # published
  transfers_per_clock: 2              # published
  banks: 48                           # tuned: random gathers
  row_size: 1KiB                      # published
  fetch_size: 64                      # bytes, measured
  scheduler: fr_fcfs                  # assumed
  window: 16                          # requests, assumed
  write_batch: 160                    # requests, tuned: copies that wait on one load at a time
  latency_ns: 113                     # ns, fitted: a near miss takes 570 cycles
  activate_ns: 20                     # ns, tuned with the next two: latency-bound kernels
  precharge_ns: 20                    # ns, tuned
  row_cycle_ns: 60                    # ns, tuned
  activate_gap_ns: 2.3                # ns, fitted: 33 G scattered reads a second
  burst_gap_ns: 6                     # ns, measured: each further 64 bytes of a lone read
  row_switch_ns: 0.25                 # ns, measured: 128, 256 and 1024 bytes from each row give 2950, 3070 and 3144 GB/s
  row_idle_ns: 20                     # ns, assumed; a lone read never finds its row open
  turnaround_ns: 50                   # ns, fitted: a copy reaches 3045 GB/s
  refresh_interval_ns: 1470           # ns, measured with the next: 15% of lone reads wait, for up to 440 cycles
  refresh_ns: 220                     # ns, measured
  refresh_share: 0.04                 # fitted: reads reach 3200 GB/s

pcie:
  generation: 5                   # published
  lanes: 16                       # published
  latency_ns: 530                 # measured: half of a kernel's read of host memory
  to_device_efficiency: 0.845     # measured: 53 GB/s from pinned memory
  to_host_efficiency: 0.876       # measured: 55 GB/s to pinned memory
  duplex_efficiency: 0.63         # measured: 256 MiB each way in 6.8 ms

links:                            # of an HGX board, with NVSwitch
  nvlinks: 18                     # published
  nvlink_gb_per_s: 25             # published
  efficiency: 0.845               # published: peer copies reach 365 to 394 GB/s
  header_bytes: 16                # published for NVLink's first generation
  latency_ns: 340                 # fitted to a published figure: a remote load takes 827 ns
  peer_access: true               # published
  copy_start_ns: 2800             # published: a small peer copy takes 2.3 to 3.4 us
  staged_start_ns: 16000          # published: 14 to 19 us without peer access
  staged_efficiency: 0.59         # published: 37 GB/s without peer access
  ll_step_trips: 2                # fitted with the next: the sizes at which NCCL changes protocol
  simple_step_trips: 9            # fitted

host:
  ring_entries: 1024              # measured: a launch blocks behind 1021 others
  doorbell_ns: 700                # measured: what is left of a launch's and an event's round trips
  semaphore_ns: 1300              # measured: queued event records
  overlap_ns: 630                 # measured: an empty kernel takes 2.3 us alone and 1.67 us queued
  graph_overlap_ns: 890           # measured: each of a chain of empty kernel nodes takes 0.77 us
  callback_ns: 10000              # assumed
  child_interval_ns: 210          # measured: many blocks launch at once
  child_call_ns: 5250             # measured: a tail launch's call
  child_submit_ns: 1200           # measured: other launches' calls
  child_gap_ns: 1000              # measured: children that queue in one stream
  child_end_ns: 3700              # measured: each level of nesting
  parent_end_ns: 3400             # measured: from a child to the host's next kernel
  condition_ns: 3150              # measured
  body_ns: 2000                   # measured
  copy_engines: 3                 # published
  copy_start_ns: 2200             # measured: small pinned copies
  device_copy_efficiency: 0.92    # measured: 256 MiB memsets and copies
  mmio_write_limit: 256           # bytes; assumed: between the measured 4 B and 1 KiB
  inline_fill_limit: 8KiB         # measured: a memset's time steps up between 4 and 16 KiB
  staging_chunk: 512KiB           # assumed
  cpu_cache_size: 6MiB            # measured: where the pageable rate falls
  staging_cached_gb_per_s: 12     # measured; these three belong to the host, not the card
  staging_in_gb_per_s: 6.3        # measured
  staging_out_gb_per_s: 12.9      # measured
  migration_granule: 64KiB        # assumed
  fault_batch: 8                  # faults; assumed
  fault_ns: 35000                 # assumed
  context_ns: 238000000           # measured
  module_load_ns: 180000          # measured with kernel_load_ns: a first launch takes 208 us longer
  kernel_load_ns: 28000           # assumed share of that
  launch_call_ns: 4050            # measured
  copy_call_ns: 1500              # measured
  event_call_ns: 1150             # measured
  synchronize_call_ns: 430        # measured
  graph_node_ns: 100              # assumed
  suballocate_ns: 2000            # measured: beside a live block
  map_ns: 35000                   # measured
  map_ns_per_mib: 55              # measured: 256 MiB to 16 GiB
  unmap_ns_per_mib: 385           # measured: 256 MiB to 16 GiB
  pin_ns: 800000                  # measured: 4 KiB
  pin_ns_per_mib: 450000          # measured: 64 MiB
  unpin_share: 0.25               # measured

power:
  limit_w: 700                        # W, measured
  reserve_j: 58                       # J, measured: what a cuBLAS product overspends before the card holds it
  idle_w: 88                          # W, measured: a warm board idles at 124 with a context
  memory_idle_w: 36                   # W, measured
  memory_share: 1.00                  # tuned: the memory's own power, in the workloads that DRAM bounds
  reference_mhz: 1980                 # MHz, measured
  voltage_slope: 0.5                  # tuned: the clocks of six workloads and a cuBLAS product that meet the cap
  least_voltage: 0.66                 # fitted: with no context, the board idles at 72 W
  tensor_clock_mhz: 1790              # MHz, measured: the median of 33 kernels with mma or wgmma, of 1720 to 1900
  tensor_clock_onset: 0.01            # measured: the clock comes back about 3 us after the last mma
  tensor_load_onset: 0.52             # tuned with the next: two products on zeros ran at 1875 and 1638 MHz
  tensor_load_slope: 0.42             # tuned

# All are tuned at once, by least squares from rough first guesses, to the power of the workloads in traces/energy,
# three of them on zeros too. None was measured alone, so their sums are surer than any one of them.
energy:
  launch: {base_pj: 9700000}
  sm_cycle: {base_pj: 25.4}
  block: {base_pj: 16700}
  instruction: {base_pj: 136}
  operand: {base_pj: 1.15, data_pj: 1.13}
  fp32: {base_pj: 1.18, data_pj: 2.79}
  alu: {base_pj: 1.14, data_pj: 2.4}
  multiply: {base_pj: 2.54, data_pj: 5.64}
  fp16: {base_pj: 1.99, data_pj: 4.77}
  fp64: {base_pj: 6.87, data_pj: 18.9}
  transcendental: {base_pj: 2.48, data_pj: 4.77}
  mma: {base_pj: 0.658, data_pj: 1.29}
  warpgroup_mma: {base_pj: 0.329, data_pj: 1.61}
  request: {base_pj: 441}
  pass: {base_pj: 179, data_pj: 315}
  crossbar: {base_pj: 75, data_pj: 210}
  l2: {base_pj: 97.6, data_pj: 488}
  l2_cycle: {base_pj: 881}
  fabric: {base_pj: 55.9, data_pj: 315}
  atomic: {base_pj: 50}
  dram: {base_pj: 1240, data_pj: 529}
  dram_row: {base_pj: 982}
