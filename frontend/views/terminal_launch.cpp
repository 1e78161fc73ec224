#include <fmt/core.h>

#include <algorithm>

#include "frontend/code/modules.h"
#include "frontend/report/launch_metrics.h"
#include "frontend/views/terminal.h"

namespace warpsim {
namespace {

constexpr u32 kBarCells = 20;
constexpr size_t kLongestTitle = 100;

class LaunchView {
 public:
  LaunchView(const LaunchReport& launch, const Style& style) : launch_(launch), style_(style) {}

  std::string render() {
    title();
    origin();
    time();
    if (launch_.verdict) {
      fact("Bottleneck", style_.yellow(name_of(launch_.verdict->kind)) + ": " + printable(launch_.verdict->evidence));
    }
    occupancy();
    work();
    roofline();
    energy();
    throughputs();
    stalls();
    return text_ + table_text(facts_, "ll") + (bars_.empty() ? "" : '\n' + table_text(bars_, "llrl")) +
           render_findings(launch_.findings, style_);
  }

 private:
  std::optional<double> find(const std::string& name) const { return find_metric(launch_.metrics, name); }
  double value(const std::string& name) const { return metric_or_zero(launch_.metrics, name); }
  void fact(std::string_view label, std::string text) { facts_.push_back({style_.dim(label), std::move(text)}); }

  void bar(const std::string& label, double percent, const std::string& note, bool highlight = false) {
    bars_.push_back({label, style_.bar(percent, kBarCells, highlight), fmt::format("{:.0f}%", percent), note});
  }

  void title() {
    std::vector<std::string> parts;
    // A trace may not know the shape.
    if (launch_.grid.x != 0) parts = {"grid " + extents_text(launch_.grid), "block " + extents_text(launch_.block)};
    if (launch_.cluster) parts.push_back("cluster " + extents_text(*launch_.cluster));
    if (const auto registers = find(metric::kRegisters)) parts.push_back(count_text(*registers) + " registers");
    const double shared = value(metric::kStaticShared) + launch_.dynamic_shared_bytes;
    if (shared > 0) parts.push_back(count_text(shared) + " B shared");
    if (launch_.device != 0) parts.push_back(fmt::format("GPU {}", launch_.device));
    if (launch_.stream != 0) parts.push_back(fmt::format("stream {}", launch_.stream));
    text_ = style_.bold(printable(readable_name(launch_.kernel), kLongestTitle)) + "  " + join(parts, ", ") + '\n';
  }

  void origin() {
    if (const auto& call = launch_.call) {
      std::vector<std::string> parts{call->name, call->module, call->is_backward ? "backward" : "",
                                     line_text(call->source)};
      std::erase(parts, "");
      fact("Operator", printable(join(parts, ", ")));
    }
    if (!launch_.stand_in.empty()) fact("Stand-in", "a kernel of warpsim's, timed for " + printable(launch_.stand_in));
  }

  void time() {
    if (const auto ns = find(metric::kDuration)) {
      fact("Time", style_.bold(style_.time(*ns)) + ", " + count_text(value(metric::kCycles)) + " cycles");
    }
    if (const auto& sampling = launch_.sampling; sampling && sampling->timed_share < 1) {
      fact("Sampled", fmt::format("{:.2g}% of the blocks were timed; estimated error {:.1f}%",
                                  100 * sampling->timed_share, 100 * sampling->error_estimate));
    }
    if (launch_.partial) fact("Partial", style_.yellow("stopped by --max-instructions; the figures cover what ran"));
    if (!launch_.fault.empty()) fact("Fault", style_.red("the figures cover what ran before it"));
  }

  void occupancy() {
    const auto limit = occupancy_limit(launch_.metrics);
    if (!limit) return;
    const auto achieved = find(metric::kAchievedOccupancy);
    std::string text = fmt::format("{:.0f}% possible", limit->percent);
    if (achieved) text = fmt::format("{:.0f}% of {}", *achieved, text);
    text += fmt::format("; {} an SM, limited by {}", plural(static_cast<u64>(limit->blocks), "block"), limit->limiter);
    if (const double waves = value(metric::kWaves); waves >= 0.005) text += fmt::format("; {:.2f} waves", waves);
    fact("Occupancy", text);
  }

  void work() {
    const auto instructions = find(metric::kInstructions);
    if (!instructions) return;
    const auto lanes = find(metric::kLanes);
    fact("Work", count_text(*instructions) + " warp instructions" +
                     (lanes ? fmt::format(", with {:.3g} of 32 lanes active", *lanes) : ""));
  }

  void roofline() {
    if (!launch_.roofline) return;
    const Roofline& place = *launch_.roofline;
    std::string text = fmt::format("{} of {} TFLOP/s in {}", three_digits(place.flops_per_second / 1e12),
                                   three_digits(place.peak_flops_per_second / 1e12), printable(place.precision));
    if (place.dram_bytes > 0) {
      text +=
          fmt::format("; {} FLOP a DRAM byte, where the ridge is at {}", three_digits(place.flops / place.dram_bytes),
                      three_digits(place.peak_flops_per_second / place.peak_bytes_per_second));
    }
    fact("Roofline", text);
  }

  void energy() {
    const auto total = find(metric::kEnergy);
    if (!total) return;
    Joules joules;
    for (size_t i = 0; i < joules.parts.size(); ++i) joules.parts[i] = value(metric::kEnergyOf(kEnergyPartNames[i]));
    fact("Energy", fmt::format("{} at {:.0f} W and {} MHz: {}", joules_text(*total), value(metric::kPower),
                               count_text(std::round(value(metric::kClock))), energy_shares_text(joules)));
  }

  static std::string three_digits(double value) {
    return value >= 100 ? count_text(value) : fmt::format("{:.3g}", value);
  }

  std::string sm_note() const {
    std::string note = fmt::format("issues in {:.0f}% of active cycles", value(metric::kIssueActive));
    const auto load = [&](std::string_view pipe) { return value(metric::kPipeBusy(pipe)); };
    const std::string_view busiest = std::ranges::max(kPipeNames, {}, load);
    return load(busiest) >= 0.5 ? note + fmt::format("; busiest pipe {}, {:.0f}%", busiest, load(busiest)) : note;
  }

  std::string hit_rate(const std::string& name) const {
    const auto rate = find(name);
    return rate ? fmt::format("{:.0f}% hits", *rate) : "";
  }

  std::string l1_note() const {
    const auto both = [&](const metric::Family& family) { return loads_and_stores(launch_.metrics, family); };
    const double requests = both(metric::kGlobalRequests);
    const double passes = both(metric::kSharedPasses);
    const double conflicts = both(metric::kBankConflicts);
    std::string note = hit_rate(metric::kL1HitRate);
    if (conflicts > passes / 10)
      return note + fmt::format(", {:.0f}% of passes are conflicts", 100 * conflicts / passes);
    if (requests == 0) return note;
    return note + fmt::format(", {:.1f} sectors a request", both(metric::kGlobalSectors) / requests);
  }

  void throughputs() {
    if (!find(metric::kSmThroughput)) return;
    bars_.push_back({style_.dim("Throughput"), style_.dim("against peak")});
    // Units that few kernels use appear only when they matter.
    const auto unit = [&](const std::string& label, const char* name, Bottleneck kind, const std::string& note,
                          double least = 0) {
      const auto percent = find(name);
      if (percent && *percent >= least) bar(label, *percent, note, launch_.verdict && launch_.verdict->kind == kind);
    };
    const auto sectors = find(metric::kL2Sectors), read = find(metric::kDramBytesRead);
    unit("SM", metric::kSmThroughput, Bottleneck::arithmetic, sm_note());
    unit("Tensor cores", metric::kTensorThroughput, Bottleneck::arithmetic, "", 5);
    unit("L1 and shared", metric::kL1Throughput, Bottleneck::l1_bandwidth, l1_note());
    unit("L2", metric::kL2Throughput, Bottleneck::l2_bandwidth,
         hit_rate(metric::kL2HitRate) + (sectors ? ", " + bytes_text(*sectors * kSectorBytes) : ""));
    unit("L2 atomics", metric::kAtomicThroughput, Bottleneck::atomics, "", 1);
    unit("DRAM", metric::kDramThroughput, Bottleneck::dram_bandwidth,
         read ? fmt::format("{} read, {} written", bytes_text(*read), bytes_text(value(metric::kDramBytesWritten)))
              : "");
    unit("Block dispatch", metric::kDispatchThroughput, Bottleneck::block_dispatch, "", 25);
  }

  void stalls() {
    constexpr size_t kShown = 3;
    const auto shares = stall_shares(launch_.metrics);
    if (shares.empty()) return;
    if (!bars_.empty()) bars_.emplace_back();
    bars_.push_back({style_.dim("Stalls"), style_.dim("of warps' time")});
    for (size_t i = 0; i < std::min(kShown, shares.size()) && shares[i].percent >= 0.5; ++i) {
      bar(printable(shares[i].reason), shares[i].percent, std::string(stall_meaning(shares[i].reason)));
    }
  }

  const LaunchReport& launch_;
  const Style& style_;
  std::string text_;
  std::vector<std::vector<std::string>> facts_;
  std::vector<std::vector<std::string>> bars_;
};

}  // namespace

std::string render_launch(const LaunchReport& launch, const Style& style) { return LaunchView(launch, style).render(); }

}  // namespace warpsim
