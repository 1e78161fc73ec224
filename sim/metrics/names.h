// The names of the metrics that other code reads. declarations.cpp gives every metric's unit, meaning and formula.
#pragma once

#include <string>
#include <string_view>

namespace warpsim::metric {

// Metrics whose names differ in one word: a pipe, a stall, a precision, or "ld" and "st".
struct Family {
  std::string_view prefix, suffix;

  std::string operator()(std::string_view word) const { return std::string(prefix).append(word).append(suffix); }
  // The word, or nothing if that name is not of this family.
  std::string_view word_in(std::string_view name) const {
    const bool is_member =
        name.size() > prefix.size() + suffix.size() && name.starts_with(prefix) && name.ends_with(suffix);
    return is_member ? name.substr(prefix.size(), name.size() - prefix.size() - suffix.size()) : std::string_view();
  }
};

constexpr const char* kGridSize = "launch__grid_size";
constexpr const char* kBlockSize = "launch__block_size";
constexpr const char* kSmCount = "launch__sm_count";
constexpr const char* kRegisters = "launch__registers_per_thread";
constexpr const char* kStaticShared = "launch__shared_mem_per_block_static";
constexpr const char* kLimitByBlocks = "launch__occupancy_limit_blocks";
constexpr const char* kLimitByRegisters = "launch__occupancy_limit_registers";
constexpr const char* kLimitByShared = "launch__occupancy_limit_shared_mem";
constexpr const char* kLimitByWarps = "launch__occupancy_limit_warps";
constexpr const char* kWaves = "launch__waves_per_multiprocessor";
constexpr const char* kPossibleOccupancy = "sm__maximum_warps_per_active_cycle_pct";
constexpr const char* kInstructions = "smsp__inst_executed.sum";

constexpr const char* kCycles = "gpc__cycles_elapsed.max";
constexpr const char* kDuration = "gpu__time_duration.sum";
constexpr const char* kL2Clock = "lts__cycles_elapsed.avg.per_second";
constexpr const char* kActiveCycles = "sm__cycles_active.avg";
constexpr const char* kAchievedOccupancy = "sm__warps_active.avg.pct_of_peak_sustained_active";
constexpr const char* kDispatchThroughput = "warpsim__dispatch_throughput.pct";

constexpr const char* kLanes = "smsp__thread_inst_executed_per_inst_executed.ratio";
constexpr const char* kIssueActive = "smsp__issue_active.avg.pct_of_peak_sustained_active";
constexpr const char* kTensorThroughput = "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed";
constexpr const char* kSmThroughput = "sm__throughput.avg.pct_of_peak_sustained_elapsed";
constexpr Family kPipeInstructions{"sm__inst_executed_pipe_", ".sum"};
constexpr Family kPipeBusy{"warpsim__pipe_", "_busy.pct"};
constexpr Family kStalled{"smsp__average_warps_issue_stalled_", "_per_issue_active.ratio"};

constexpr Family kGlobalRequests{"l1tex__t_requests_pipe_lsu_mem_global_op_", ".sum"};
constexpr Family kGlobalSectors{"l1tex__t_sectors_pipe_lsu_mem_global_op_", ".sum"};
constexpr Family kLocalSectors{"l1tex__t_sectors_pipe_lsu_mem_local_op_", ".sum"};
constexpr Family kSharedPasses{"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_", ".sum"};
constexpr Family kBankConflicts{"l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_", ".sum"};
constexpr const char* kGlobalHitSectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum";
constexpr const char* kL1HitRate = "l1tex__t_sector_hit_rate.pct";
constexpr const char* kL1Passes = "l1tex__data_pipe_lsu_wavefronts.sum";
constexpr const char* kL1Throughput = "l1tex__throughput.avg.pct_of_peak_sustained_elapsed";

constexpr const char* kL2Sectors = "lts__t_sectors.sum";
constexpr const char* kL2ReadSectors = "lts__t_sectors_srcunit_tex_op_read.sum";
constexpr const char* kL2WriteSectors = "lts__t_sectors_srcunit_tex_op_write.sum";
constexpr const char* kL2AtomicSectors = "lts__t_sectors_op_atom.sum";
constexpr const char* kL2FabricSectors = "lts__t_sectors_srcunit_ltcfabric.sum";
constexpr const char* kL2HitRate = "lts__t_sector_hit_rate.pct";
constexpr const char* kL2Throughput = "lts__throughput.avg.pct_of_peak_sustained_elapsed";
constexpr const char* kAtomicThroughput = "lts__d_atomic_input_cycles_active.avg.pct_of_peak_sustained_elapsed";

constexpr const char* kDramBytesRead = "dram__bytes_read.sum";
constexpr const char* kDramBytesWritten = "dram__bytes_write.sum";
constexpr const char* kDramThroughput = "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed";

constexpr const char* kEnergy = "warpsim__energy.sum";
constexpr Family kEnergyOf{"warpsim__energy_", ".sum"};
constexpr const char* kPower = "warpsim__power.avg";
constexpr const char* kClock = "warpsim__sm_clock_mhz";
constexpr const char* kReadToggles = "warpsim__read_toggle_rate.pct";

constexpr Family kFlops{"warpsim__flops_", ".sum"};
constexpr const char* kExcessSectors = "warpsim__excess_global_sectors.sum";
constexpr const char* kAtomicConflicts = "warpsim__shared_atomic_conflicts.sum";
constexpr const char* kDoubleConversions = "warpsim__inst_executed_fp64_conversion.sum";
constexpr const char* kDivisionInstructions = "warpsim__inst_executed_division.sum";
constexpr const char* kSpillBytes = "warpsim__spill_bytes_per_thread";

constexpr const char* kAveragedLaunches = "warpsim__averaged_launches";

}  // namespace warpsim::metric
