#include <fmt/core.h>

#include <algorithm>

#include "frontend/diagnosis/program_edit.h"
#include "frontend/diagnosis/rule.h"

namespace warpsim {
namespace {

// For a profile that does not count wasted sectors. Even 16 bytes a lane fit 17 sectors, so a request with more is
// surely scattered; it is then taken to need the 4 sectors of 4 bytes a lane.
double least_excess(const LaunchFigures& launch, const std::string& kind) {
  constexpr double kWidestRequest = 16, kUsualRequest = 4;
  const double sectors = launch[metric::kGlobalSectors(kind)], requests = launch[metric::kGlobalRequests(kind)];
  return sectors > (kWidestRequest + 1) * requests ? sectors - kUsualRequest * requests : 0;
}

std::optional<Detection> uncoalesced_access(const LaunchFigures& launch) {
  const double sectors = launch.both(metric::kGlobalSectors), requests = launch.both(metric::kGlobalRequests);
  const double excess = find_metric(launch.metrics, metric::kExcessSectors)
                            .value_or(least_excess(launch, "ld") + least_excess(launch, "st"));
  // Some waste is normal: an array that is not aligned to a sector takes five sectors for four.
  if (excess <= sectors / 3 || requests == 0) return {};
  // What hits in L1, as the second field of a structure does, costs nothing further out.
  const double hits = launch[metric::kGlobalHitSectors];
  const double wasted = std::min(excess / sectors, 1.0);
  const double wasted_beyond = hits < sectors ? std::clamp((excess - hits) / (sectors - hits), 0.0, 1.0) : 0;
  return Detection{
      std::max(wasted * launch.pressure(launch.l1) * launch.pressure(launch.l1), wasted_beyond * launch.beyond_l1()),
      fmt::format("a global access touches {:.3g} sectors, where {:.3g} would hold its bytes", sectors / requests,
                  std::max(sectors - excess, 0.0) / requests),
      "Let neighbouring lanes use neighbouring addresses: index by threadIdx.x last, keep a structure of "
      "arrays, or reorder through shared memory."};
}

std::optional<Detection> bank_conflicts(const LaunchFigures& launch) {
  const double conflicts = launch.both(metric::kBankConflicts);
  const double passes = launch.both(metric::kSharedPasses);
  if (conflicts <= passes / 4 || conflicts >= passes) return {};
  const double share = conflicts / std::max(passes, launch[metric::kL1Passes]);
  const double waiting = launch.stalled({"short_scoreboard", "mio_throttle"}) * LaunchFigures::headroom(launch.busiest);
  return Detection{share * std::max(launch.pressure(launch.l1) * launch.pressure(launch.l1), waiting),
                   fmt::format("shared memory takes {:.3g} times the passes that it would without conflicts",
                               passes / (passes - conflicts)),
                   "Spread a warp's lanes over the 32 banks: pad each row by a word, as in tile[32][33], or swizzle "
                   "the column with the row."};
}

std::optional<Detection> register_spills(const LaunchFigures& launch) {
  const double local = launch.both(metric::kLocalSectors);
  if (local == 0) return {};
  const double share = local / (local + launch.both(metric::kGlobalSectors));
  std::string evidence = fmt::format("local memory is {:.0f}% of L1's traffic", 100 * share);
  std::string advice =
      "Allow more registers (loosen __launch_bounds__ or -maxrregcount), or keep fewer values alive at once.";
  const auto spilled = find_metric(launch.metrics, metric::kSpillBytes);
  if (spilled > 0) {
    evidence +=
        fmt::format(": {:.0f} registers leave {:.0f} bytes a thread spilled", launch[metric::kRegisters], *spilled);
  } else if (spilled) {
    evidence += ": an array or a stack frame lives there";
    advice = "Index per-thread arrays by constants, in unrolled loops, or move them to shared memory.";
  }
  return Detection{0.8 * share * std::max(launch.pressure(launch.l1), launch.beyond_l1()), evidence, advice};
}

std::optional<Detection> atomic_contention(const LaunchFigures& launch) {
  if (launch.bottleneck == Bottleneck::atomics) {
    return Detection{LaunchFigures::headroom(std::max({launch.issue, launch.dram, 0.08})),
                     "global atomics queue in L2, which serves one update of an address at a time",
                     "Gather updates in registers or shared memory, and send one atomic for each block and address."};
  }
  const double conflicts = launch[metric::kAtomicConflicts];
  if (conflicts == 0) return {};
  const double share = conflicts / std::max(conflicts, launch[metric::kL1Passes]);
  const double waiting = launch.stalled({"short_scoreboard", "mio_throttle"}) * LaunchFigures::headroom(launch.busiest);
  return Detection{share * std::max(launch.pressure(launch.l1) * launch.pressure(launch.l1), waiting),
                   fmt::format("shared atomics that wait their turn take {:.0f}% of L1's passes", 100 * share),
                   "Combine lanes first with a shuffle or __reduce_add_sync, or keep a copy for each warp."};
}

}  // namespace

std::span<const Rule> memory_rules() {
  using enum Bottleneck;
  static const Rule kRules[] = {
      {.name = "uncoalesced_access",
       .needs = {{metric::kGlobalRequests("ld")}, {metric::kGlobalSectors("ld")}},
       .detect = uncoalesced_access,
       .verdicts = {l1_bandwidth, l2_bandwidth, dram_bandwidth, latency},
       .located_by = Measure::excess_sectors,
       .what_if = "with perfect coalescing",
       .change_gpu = [](Config&, Idealisation& ideal) { ideal.perfect_coalescing = true; }},
      {.name = "bank_conflicts",
       .needs = {{metric::kBankConflicts("ld")}, {metric::kSharedPasses("ld")}},
       .detect = bank_conflicts,
       .verdicts = {l1_bandwidth},
       .located_by = Measure::bank_conflicts,
       .what_if = "without bank conflicts",
       .change_gpu = [](Config&, Idealisation& ideal) { ideal.no_bank_conflicts = true; }},
      {.name = "register_spills",
       .needs = {{metric::kLocalSectors("ld")}},
       .detect = register_spills,
       .verdicts = {l1_bandwidth, l2_bandwidth, dram_bandwidth, latency},
       .located_by = Measure::local_accesses,
       .what_if = "with local memory in registers",
       .change_code = [](ProgramEdit& code, const Config&, double) { code.drop(Role::local_access); }},
      {.name = "atomic_contention",
       .needs = {{metric::kL2FabricSectors}},
       .detect = atomic_contention,
       .verdicts = {atomics},
       .located_by = Measure::atomics,
       .what_if = "with each atomic in shared memory, and no two meeting",
       // A shuffle costs what an unopposed atomic in shared memory would: one pass through its banks.
       .change_code = [](ProgramEdit& code, const Config&,
                         double) { code.reclassify(Role::atomic, OpClass::shuffle); }},
  };
  return kRules;
}

}  // namespace warpsim
