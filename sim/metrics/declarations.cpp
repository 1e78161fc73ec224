#include "sim/metrics/declarations.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "sim/metrics/launch_totals.h"
#include "sim/metrics/names.h"

namespace warpsim {
namespace {

using namespace metric;
using Totals = const LaunchTotals&;
using Value = std::optional<double>;

Value ratio(double part, double whole) { return whole > 0 ? Value(part / whole) : std::nullopt; }
Value percent(double part, double whole) { return ratio(100 * part, whole); }

struct Declarations {
  void add(std::string name, std::string_view unit, std::string help, MetricDeclaration::Formula formula = {}) {
    all.push_back({std::move(name), unit, std::move(help), std::move(formula), needs_timing});
  }
  // One that is a counter as it stands.
  void add(std::string name, std::string_view unit, std::string help, Count count) {
    add(std::move(name), unit, std::move(help), [count](Totals t) { return t[count]; });
  }

  std::vector<MetricDeclaration> all;
  bool needs_timing = false;  // of those added from now on
};

void declare_launch(Declarations& d) {
  d.add(kGridSize, "blocks", "In the grid", [](Totals t) { return t.blocks; });
  d.add(kBlockSize, "threads", "In a block",
        [](Totals t) { return static_cast<double>(t.result.launch.block.volume()); });
  d.add(kSmCount, "SMs", "In the GPU", [](Totals t) { return t.sms; });
  d.add(kRegisters, "registers", "Of a thread, as ptxas would allocate them",
        [](Totals t) { return t.result.launch.program->registers; });
  d.add(kStaticShared, "bytes", "Shared memory that the kernel declares, for each block",
        [](Totals t) { return t.result.launch.program->static_shared_bytes; });
  d.add("launch__shared_mem_per_block_dynamic", "bytes", "Shared memory that the launch asks for, for each block",
        [](Totals t) { return t.result.launch.dynamic_shared_bytes; });
  d.add("launch__shared_mem_config_size", "bytes", "The part of an SM's L1 that is set aside as shared memory",
        [](Totals t) { return t.result.occupancy.carve_out; });
  d.add(kLimitByBlocks, "blocks", "The most that an SM can hold of any kernel",
        [](Totals t) { return t.result.occupancy.limit_blocks; });
  d.add(kLimitByRegisters, "blocks", "The most that an SM has registers for",
        [](Totals t) { return t.result.occupancy.limit_registers; });
  d.add(kLimitByShared, "blocks", "The most that an SM has shared memory for",
        [](Totals t) { return t.result.occupancy.limit_shared; });
  d.add(kLimitByWarps, "blocks", "The most that an SM has warp slots for",
        [](Totals t) { return t.result.occupancy.limit_warps; });
  d.add(kWaves, "waves", "How many times the grid fills the GPU",
        [](Totals t) { return ratio(t.blocks, t.sms * t.result.occupancy.blocks); });
  d.add(kPossibleOccupancy, "%", "Possible occupancy: the share of an SM's warp slots that this launch can fill",
        [](Totals t) { return percent(t.result.occupancy.blocks * t.result.occupancy.warps, t.config.sm.max_warps); });
  d.add(kInstructions, "instructions", "Machine instructions that ran, each counted once for its warp",
        [](Totals t) { return static_cast<double>(t.result.warp_instructions); });
}

void declare_time(Declarations& d) {
  d.add(kCycles, "cycles", "The launch's time, with the fixed costs of starting and ending a grid",
        [](Totals t) { return t.cycles; });
  d.add(kDuration, "ns", "The launch's time, with the fixed costs of starting and ending a grid",
        [](Totals t) { return std::round(t.seconds * 1e9); });
  d.add(kL2Clock, "Hz", "L2's clock", [](Totals t) { return t.config.l2.clock_mhz * 1e6; });
  d.add(kActiveCycles, "cycles", "The time for which an SM held a block, as the mean over all SMs",
        [](Totals t) { return t[Count::sm_active_cycles] / t.sms; });
  d.add(kAchievedOccupancy, "%", "Achieved occupancy: the share of an active SM's warp slots that were filled",
        [](Totals t) { return percent(t[Count::warp_cycles], t[Count::sm_active_cycles] * t.config.sm.max_warps); });
  d.add(kDispatchThroughput, "%", "How near the dispatcher came to its peak rate of starting blocks", [](Totals t) {
    return t.result.partial ? Value() : percent(t.blocks * t.config.dispatch.cycles_per_block, t.cycles);
  });
}

Value sm_throughput(Totals t) {
  double busiest = std::max(t.issued, t.tensor_cycles);
  for (size_t pipe = 0; pipe < kPipeNames.size(); ++pipe) {
    if (static_cast<Pipe>(pipe) != Pipe::tensor)
      busiest = std::max(busiest, static_cast<double>(t.pipe_cycles.values[pipe]));
  }
  return percent(busiest, t.issue_slots);
}

void declare_issue(Declarations& d) {
  d.add(kLanes, "lanes", "The mean number that were active in an instruction",
        [](Totals t) { return ratio(t.lanes, t.issued); });
  d.add(kIssueActive, "%", "The share of an active SM's issue slots that were used",
        [](Totals t) { return percent(t.issued, t[Count::sm_active_cycles] * t.config.sm.schedulers); });
  d.add(kTensorThroughput, "%", "How near the tensor cores came to their peak",
        [](Totals t) { return percent(t.tensor_cycles, t.issue_slots); });
  d.add(kSmThroughput, "%", "How near the busiest of issue, the tensor cores and the pipes came to its peak",
        sm_throughput);
  for (size_t i = 0; i < kPipeNames.size(); ++i) {
    const auto pipe = static_cast<Pipe>(i);
    const std::string_view name = kPipeNames[i];
    if (pipe != Pipe::fma_heavy) {
      d.add(kPipeInstructions(name), "instructions", fmt::format("That ran in the {} pipe", name),
            [pipe](Totals t) { return static_cast<double>(t.pipe_instructions[pipe]); });
    }
    d.add(kPipeBusy(name), "%", fmt::format("The share of the launch for which the {} pipes were busy", name),
          [pipe](Totals t) { return percent(static_cast<double>(t.pipe_cycles[pipe]), t.issue_slots); });
  }
  for (size_t i = 0; i < kStallNames.size(); ++i) {
    const auto stall = static_cast<Stall>(i);
    // On a card most of these are misses on parameters, which are not modelled, so the figure would mislead.
    if (stall == Stall::imc_miss) continue;
    const std::string_view meaning = stall == Stall::selected ? "issuing" : stall_meaning(kStallNames[i]);
    d.add(kStalled(kStallNames[i]), "cycles/instruction", fmt::format("A warp's time in this state: {}", meaning),
          [stall](Totals t) { return ratio(static_cast<double>(t.stalls[stall]), t.issued); });
  }
}

Value l1_hit_rate(Totals t) {
  return percent(t[Count::global_load_hit_sectors] + t[Count::local_load_hit_sectors],
                 t[Count::global_load_sectors] + t[Count::local_load_sectors] + t[Count::global_store_sectors] +
                     t[Count::local_store_sectors] + t[Count::global_atomic_sectors]);
}

Value l1_throughput(Totals t) {
  const CrossbarConfig& crossbar = t.config.crossbar;
  const double busiest = std::max({(t[Count::l1_passes] + t[Count::warpgroup_passes]) * t.config.l1.cycles_per_pass,
                                   t[Count::remote_shared_cycles],
                                   t[Count::sm_read_port_sectors] * kSectorBytes / crossbar.sm_read_bytes_per_cycle,
                                   t[Count::sm_write_port_sectors] * kSectorBytes / crossbar.sm_write_bytes_per_cycle});
  return percent(busiest, t.cycles * t.sms);
}

void declare_l1(Declarations& d) {
  d.add(kGlobalRequests("ld"), "requests", "Global loads, one for each warp's", Count::global_load_requests);
  d.add(kGlobalRequests("st"), "requests", "Global stores, one for each warp's", Count::global_store_requests);
  d.add(kGlobalSectors("ld"), "sectors", "That global loads touched", Count::global_load_sectors);
  d.add(kGlobalHitSectors, "sectors", "That global loads found in L1, or on their way to it",
        Count::global_load_hit_sectors);
  d.add(kGlobalSectors("st"), "sectors", "That global stores touched", Count::global_store_sectors);
  d.add(kLocalSectors("ld"), "sectors", "That local loads touched, spills included", Count::local_load_sectors);
  d.add(kLocalSectors("st"), "sectors", "That local stores touched, spills included", Count::local_store_sectors);
  d.add(kL1HitRate, "%", "Sectors that loads found in L1, of all that loads, stores and atomics touched", l1_hit_rate);
  d.add(kL1Passes, "passes", "Through the banks that L1 and shared memory have in common", Count::l1_passes);
  d.add(kSharedPasses("ld"), "passes", "Through the banks, by shared loads", Count::shared_load_passes);
  d.add(kSharedPasses("st"), "passes", "Through the banks, by shared stores", Count::shared_store_passes);
  d.add(kSharedPasses("atom"), "passes", "Through the banks, by shared atomics", Count::shared_atomic_passes);
  d.add(kBankConflicts("ld"), "passes", "That bank conflicts added to shared loads", Count::shared_load_conflicts);
  d.add(kBankConflicts("st"), "passes", "That bank conflicts added to shared stores", Count::shared_store_conflicts);
  d.add(kL1Throughput, "%", "How near the busiest of an SM's banks and its ports came to its peak", l1_throughput);
}

double l2_sectors(Totals t) {
  return t[Count::l2_read_sectors] + t[Count::l2_write_sectors] + t[Count::l2_atomic_sectors] +
         t[Count::l2_fabric_sectors];
}

// The launch's time, summed over all slices.
double slice_ticks(Totals t) {
  return t.cycles * FineCycles::kPerCycle * t.config.l2.partitions * t.config.l2.slices_per_partition;
}

Value l2_throughput(Totals t) {
  const double gpc_cycles = t[Count::l2_read_sectors] * kSectorBytes / t.config.crossbar.gpc_read_bytes_per_cycle;
  return 100 * std::max({busiest_l2_ticks(t.result.counters) / slice_ticks(t),
                         t[Count::l2_atomic_ticks] / slice_ticks(t), gpc_cycles / t.config.layout.gpcs / t.cycles});
}

void declare_l2(Declarations& d) {
  d.add(kL2Sectors, "sectors", "That L2 was asked for, by SMs and by its other partitions", l2_sectors);
  d.add(kL2ReadSectors, "sectors", "That SMs read from L2", Count::l2_read_sectors);
  d.add(kL2WriteSectors, "sectors", "That SMs wrote to L2", Count::l2_write_sectors);
  d.add(kL2AtomicSectors, "sectors", "That atomics and reductions changed in L2", Count::l2_atomic_sectors);
  d.add(kL2FabricSectors, "sectors", "That crossed between L2's partitions", Count::l2_fabric_sectors);
  d.add(kL2HitRate, "%", "Sectors that a partition of L2 had, of all that it was asked for",
        [](Totals t) { return percent(l2_sectors(t) - t[Count::l2_miss_sectors], l2_sectors(t)); });
  d.add(kL2Throughput, "%",
        "How near the busiest of L2's slices, its atomic units and the GPCs' ports came to its peak", l2_throughput);
  d.add(kAtomicThroughput, "%", "The share of the launch for which L2's atomic units were busy",
        [](Totals t) { return percent(t[Count::l2_atomic_ticks], slice_ticks(t)); });
  d.add("warpsim__atomic_queue_cycles_per_sector.ratio", "cycles/sector", "That atomics waited for their turn in L2",
        [](Totals t) { return ratio(t[Count::l2_atomic_wait_cycles], t[Count::l2_atomic_sectors]); });
  d.add("warpsim__merged_read_sectors.sum", "sectors", "Of reads that shared another SM's access to L2",
        Count::merged_read_sectors);
}

// The bytes that went one way over a link; none if the launch used it in neither.
template <Count kSectors, Count kOtherWay>
Value link_bytes(Totals t) {
  if (t[kSectors] + t[kOtherWay] == 0) return std::nullopt;
  return t[kSectors] * kSectorBytes;
}

void declare_dram(Declarations& d) {
  d.add(kDramBytesRead, "bytes", "Read from DRAM", [](Totals t) { return t[Count::dram_read_sectors] * kSectorBytes; });
  d.add(kDramBytesWritten, "bytes", "Written to DRAM; what stays in L2 does not count",
        [](Totals t) { return t[Count::dram_write_sectors] * kSectorBytes; });
  d.add(kDramThroughput, "%", "How near DRAM came to its peak bandwidth", [](Totals t) {
    return percent((t[Count::dram_read_sectors] + t[Count::dram_write_sectors]) * kSectorBytes,
                   t.config.dram.peak_bytes_per_second() * t.seconds);
  });
  d.add("warpsim__dram_row_hit_rate.pct", "%", "Requests to DRAM that found their row open",
        [](Totals t) { return percent(t[Count::dram_row_hits], t[Count::dram_row_hits] + t[Count::dram_row_misses]); });
  d.add("pcie__read_bytes.sum", "bytes", "Read from the host's memory, by a kernel that touches it",
        link_bytes<Count::host_read_sectors, Count::host_write_sectors>);
  d.add("pcie__write_bytes.sum", "bytes", "Written to the host's memory, by a kernel that touches it",
        link_bytes<Count::host_write_sectors, Count::host_read_sectors>);
  d.add("warpsim__peer_read_bytes.sum", "bytes", "Read from other GPUs' memory, by a kernel that touches it",
        link_bytes<Count::peer_read_sectors, Count::peer_write_sectors>);
  d.add("warpsim__peer_write_bytes.sum", "bytes", "Written to other GPUs' memory, by a kernel that touches it",
        link_bytes<Count::peer_write_sectors, Count::peer_read_sectors>);
}

void declare_energy(Declarations& d) {
  // A config may give no energies.
  const auto add = [&d](std::string name, std::string_view unit, std::string help, auto formula) {
    d.add(std::move(name), unit, std::move(help), [formula](Totals t) {
      return t.result.energy.joules.total() > 0 ? Value(formula(t, t.result.energy)) : std::nullopt;
    });
  };
  constexpr std::array<std::string_view, kEnergyPartNames.size()> kSpentOn{
      "whatever the board does: leakage, clocks and the memory's refresh",
      "on SMs that hold blocks, on starting those, and on fetching and issuing instructions",
      "on the register files",
      "in the pipes, but for the tensor cores",
      "in the tensor cores, with their registers",
      "in L1 and shared memory",
      "between the SMs and L2, and between L2's partitions",
      "in L2",
      "in DRAM, and on the way to it"};
  add(kEnergy, "J", "Energy of the whole board", [](Totals, const LaunchEnergy& e) { return e.joules.total(); });
  for (size_t i = 0; i < kSpentOn.size(); ++i) {
    add(kEnergyOf(kEnergyPartNames[i]), "J", fmt::format("Energy spent {}", kSpentOn[i]),
        [i](Totals, const LaunchEnergy& e) { return e.joules.parts[i]; });
  }
  add(kPower, "W", "The board's mean power",
      [](Totals t, const LaunchEnergy& e) { return e.joules.total() / t.seconds; });
  add(kClock, "MHz", "The SMs' clock, which the power cap may hold down",
      [](Totals, const LaunchEnergy& e) { return e.clock_mhz; });
  d.add(kReadToggles, "%", "Bits of loaded values that differ from one sector to the next; 50 for random ones",
        [](Totals t) { return percent(t[toggled_bits(Signal::read)], t[sampled_bits(Signal::read)]); });
}

// The diagnosis works these out, since they need to know what each instruction was in the PTX.
void declare_profile(Declarations& d) {
  for (const char* precision : {"fp16", "fp32", "fp64"})
    d.add(kFlops(precision), "FLOP", fmt::format("In {}; a multiply-add is two", precision));
  d.add(kFlops("tensor"), "FLOP", "On the tensor cores, but for fp64, as their equal in fp16; a multiply-add is two");
  d.add(kExcessSectors, "sectors", "That global accesses touched beyond those that would hold their bytes");
  d.add(kAtomicConflicts, "passes", "That shared atomics took because their lanes met in a bank");
  d.add(kDoubleConversions, "instructions", "That converted between fp32 and fp64");
  d.add(kDivisionInstructions, "instructions", "That exact divisions, remainders and square roots became");
  d.add("warpsim__warp_time_in_epilogue.pct", "%", "Of warps' time that came after their last tensor-core product");
  d.add(kSpillBytes, "bytes", "Of a thread's registers that ptxas would spill to local memory");
}

std::vector<MetricDeclaration> declare_all() {
  Declarations d;
  declare_launch(d);
  d.needs_timing = true;
  for (const auto declare :
       {declare_time, declare_issue, declare_l1, declare_l2, declare_dram, declare_energy, declare_profile})
    declare(d);
  d.add(kAveragedLaunches, "launches", "From `analyze`: how many launches a profiler's summary took the mean of");
  d.add("policy__KEY.NAME.sum", "events", "The counter NAME of the policy that the config's KEY chooses");
  return std::move(d.all);
}

}  // namespace

const std::vector<MetricDeclaration>& declared_metrics() {
  static const std::vector<MetricDeclaration> kAll = declare_all();
  return kAll;
}

std::string_view stall_meaning(std::string_view reason) {
  static const std::map<std::string_view, std::string_view> kMeanings{
      {"barrier", "waiting at a barrier"},
      {"branch_resolving", "waiting for a branch's target"},
      {"dispatch_stall", "waiting for a register bank"},
      {"drain", "ended, with stores under way"},
      {"gmma", "waiting for warpgroup MMA"},
      {"imc_miss", "waiting for the constant cache"},
      {"lg_throttle", "the global-memory queue is full"},
      {"long_scoreboard", "waiting for global or local memory"},
      {"math_pipe_throttle", "waiting for a busy pipe"},
      {"membar", "waiting at a fence"},
      {"mio_throttle", "the shared-memory and SFU queue is full"},
      {"no_instruction", "waiting for the instruction cache"},
      {"not_selected", "ready, but another warp issued"},
      {"short_scoreboard", "waiting for shared memory or an SFU"},
      {"sleeping", "asleep"},
      {"tex_throttle", "the texture queue is full"},  // only a real GPU's profile has it
      {"wait", "waiting for an arithmetic result"},
  };
  const auto found = kMeanings.find(reason);
  return found != kMeanings.end() ? found->second : "";
}

}  // namespace warpsim
