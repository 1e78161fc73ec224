// A GPU, as numbers. config.cpp gives each value's unit and meaning; configs/ gives the values.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "isa/ops/op_class.h"
#include "sim/clocks.h"
#include "sim/config/host_config.h"
#include "sim/config/links_config.h"
#include "sim/config/pipe.h"
#include "sim/config/power_config.h"
#include "sim/config/ptxas_config.h"
#include "sim/config/schema.h"
#include "sim/lines.h"

namespace warpsim {

struct LayoutConfig {
  u32 gpcs = 0;
  u32 tpcs_per_gpc = 0;
  u32 sms_per_tpc = 0;
  std::vector<u32> disabled_tpcs;
  u32 sms = 0;  // what was asked for; sm_count() is what there is

  u32 tpcs_in(u32 gpc) const { return tpcs_per_gpc - (gpc < disabled_tpcs.size() ? disabled_tpcs[gpc] : 0); }
  u32 sm_count() const;
};

struct DispatchConfig {
  PolicyChoice placer;
  double cycles_per_block = 0;
  double cycles_per_warp = 0;
  double cycles_per_new_sm = 0;
  u32 turnaround = 0;
  Nanoseconds start_ns;
  Nanoseconds end_ns;
  u32 max_cluster_blocks = 0;
  u32 cancel_latency = 0;
};

struct TensorMemoryConfig {
  u32 load_latency = 0;
  double cycles_per_column = 0;
  u32 pair_latency = 0;
};

struct SmConfig {
  double clock_mhz = 0;
  u32 schedulers = 0;
  PolicyChoice scheduler;
  std::string divergence;
  u32 max_threads = 0;
  u32 max_warps = 0;
  u32 max_blocks = 0;
  u32 max_threads_per_block = 0;
  u32 registers = 0;
  u32 max_registers_per_thread = 0;
  u32 register_granule = 0;
  u32 guard_latency = 0;
  u32 cross_pipe_latency = 0;
  u32 register_bank_ports = 0;
  u32 operand_window = 0;
  u32 taken_branch_latency = 0;
  u32 divergence_latency = 0;
  u32 barrier_cycles_per_warp = 0;
  u32 cluster_barrier_latency = 0;
  u32 wide_multiply_issue_cycles = 0;
  u32 wide_load_issue_cycles = 0;
  u32 tensor_issue_cycles = 0;
  u32 store_issue_cycles = 0;
  bool xu_shares_float_port = false;
  u32 match_latency_per_value = 0;
  double constant_cycles_per_address = 0;
  double tensor_fmas_per_cycle = 0;
  double tensor_narrow_sum_speedup = 0;
  double warpgroup_fmas_per_cycle = 0;
  u32 warpgroup_queue_depth = 0;
  double tensor_fp64_fmas_per_cycle = 0;
};

struct OpTiming {
  std::string pipe;
  u32 latency = 0;
  u32 interval = 0;
};

struct SharedConfig {
  std::vector<u32> carve_outs;
  Bytes max_per_block;
  Bytes default_max_per_block;
  Bytes reserved_per_block;
  Bytes granule;
  u32 latency = 0;
  u32 latency_per_pass = 0;
  u32 latency_per_wide_pass = 0;
  u32 atomic_latency = 0;
  u32 float_atomic_cycles = 0;
  u32 remote_latency = 0;
  double remote_cycles_per_sector = 0;
};

struct L1Config {
  Bytes size;
  Bytes reserved;
  u32 ways = 0;
  PolicyChoice replacement;
  PolicyChoice prefetcher;
  bool caches_global_loads = true;
  u32 latency = 0;
  u32 lines_per_cycle = 0;
  double cycles_per_pass = 0;
  u32 issue_interval = 0;
  u32 queue_depth = 0;
  u32 max_pending_reads = 0;
  u32 max_pending_writes = 0;
  u32 send_queue_lines = 0;
  u32 passes_that_stores_outlast = 0;
  u32 write_merge_lines = 0;
  u32 write_merge_depth = 0;
  u32 write_merge_window = 0;
  u32 bulk_copy_latency = 0;
  double store_pass_factor = 0;
};

// The instruction cache, or the constant cache.
struct FetchCacheConfig {
  Bytes size;
  Bytes line;
  u32 miss_latency = 0;
};

struct GpcCacheConfig {
  Bytes size;
  Bytes code_line;
  Bytes constant_line;
  Bytes preloaded_code;
  u32 ways = 0;
};

struct TlbConfig {
  Bytes page;
  u32 entries = 0;
  u32 miss_latency = 0;
  u32 gpc_entries = 0;
  u32 gpc_ways = 0;
  u32 walk_latency = 0;
};

struct CrossbarConfig {
  u32 latency = 0;
  double sm_read_bytes_per_cycle = 0;
  double sm_write_bytes_per_cycle = 0;
  double gpc_read_bytes_per_cycle = 0;
  double gpc_write_bytes_per_cycle = 0;
  double cycles_per_request = 0;
  u32 merge_group = 0;
  u32 merge_window = 0;
  u32 merge_entries = 0;
};

struct L2Config {
  Bytes size;
  double clock_mhz = 0;
  u32 partitions = 0;
  u32 slices_per_partition = 0;
  u32 ways = 0;
  u32 max_dirty_ways = 0;
  u32 max_partial_ways = 0;
  u32 max_pending_fetches = 0;
  PolicyChoice replacement;
  PolicyChoice prefetcher;
  u32 latency = 0;
  u32 far_latency = 0;
  double read_bytes_per_cycle = 0;
  double write_bytes_per_cycle = 0;
  L2Cycles cycles_per_request;
  L2Cycles write_cycles_per_request;
  L2Cycles partial_write_cycles;
  u32 queue_cycles = 0;
  double fill_bytes_per_cycle = 0;
  double fabric_bytes_per_cycle = 0;
  L2Cycles atomic_cycles_per_sector;
  L2Cycles atomic_cycles_per_request;
  L2Cycles atomic_cycles_per_reply;
  L2Cycles atomic_same_address_cycles;
  L2Cycles atomic_same_address_float_cycles;
};

struct DramConfig {
  std::string kind;
  Bytes size;
  double clock_mhz = 0;
  u32 channels = 0;
  u32 channel_bits = 0;
  u32 transfers_per_clock = 0;
  u32 banks = 0;
  Bytes row_size;
  Bytes fetch_size;
  PolicyChoice scheduler;
  u32 window = 0;
  u32 write_batch = 0;
  Nanoseconds latency_ns;
  Nanoseconds activate_ns;
  Nanoseconds precharge_ns;
  Nanoseconds row_cycle_ns;
  Nanoseconds activate_gap_ns;
  Nanoseconds burst_gap_ns;
  Nanoseconds row_switch_ns;
  Nanoseconds row_idle_ns;
  Nanoseconds turnaround_ns;
  Nanoseconds refresh_interval_ns;
  Nanoseconds refresh_ns;
  double refresh_share = 0;

  double peak_bytes_per_second() const { return clock_mhz * 1e6 * transfers_per_clock * channels * channel_bits / 8; }
};

struct Config {
  std::string name;    // "h100"
  std::string device;  // "NVIDIA H100 80GB HBM3"
  u32 compute_capability = 0;
  u32 devices = 1;
  LayoutConfig layout;
  DispatchConfig dispatch;
  SmConfig sm;
  std::array<OpTiming, kOpClasses> ops;
  PtxasConfig ptxas;
  TensorMemoryConfig tensor_memory;
  SharedConfig shared;
  L1Config l1;
  FetchCacheConfig instruction_cache;
  FetchCacheConfig constant_cache;
  GpcCacheConfig gpc_cache;
  TlbConfig tlb;
  CrossbarConfig crossbar;
  L2Config l2;
  DramConfig dram;
  PcieConfig pcie;
  LinksConfig links;
  HostConfig host;
  PowerConfig power;

  const OpTiming& timing_of(OpClass op_class) const { return ops[static_cast<size_t>(op_class)]; }
  Clocks clocks() const { return {sm.clock_mhz, l2.clock_mhz, dram.clock_mhz}; }
  double cycles_per_ns() const { return clocks().cycles_per_ns(); }
  u32 near_l2_round_trip() const { return 2 * crossbar.latency + l2.latency; }
  u32 far_l2_round_trip() const { return near_l2_round_trip() + l2.far_latency; }
  Target target() const {
    return {compute_capability, sm.max_registers_per_thread,     sm.registers,
            sm.max_threads,     shared.carve_outs.back() * 1024, static_cast<u32>(shared.reserved_per_block.count),
            ptxas.registers};
  }
};

void describe(Schema& schema, Config& config);

}  // namespace warpsim
