#include "frontend/diagnosis/operator_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/text.h"

namespace warpsim {
namespace {

constexpr double kLeastShare = 0.05;
constexpr u64 kLeastRepeats = 3;  // of a wait. Fewer are the program's setting up, or its last word.
constexpr size_t kMostPlaces = 5;

// Time that one cause costs, and where.
struct Waste {
  double ns = 0;
  u64 count = 0;
  std::map<SourceLine, double> by_line;

  void add(const OperatorCall& call, double cost_ns, u64 times = 1) {
    ns += cost_ns;
    count += times;
    if (call.source.line != 0) by_line[call.source] += cost_ns;
  }
};

// One pass over the launches finds all four.
class OperatorSurvey {
 public:
  explicit OperatorSurvey(const Report& report) : log_(report.launches), host_(report.config.host) {
    // Of several GPUs, the one that computes most speaks for all.
    const auto busiest = std::ranges::max_element(report.devices, {}, &DeviceTotal::compute_ns);
    for (size_t place = 0; place < log_.size(); ++place) {
      if (const LaunchEntry launch = log_.entry(place); launch.device == busiest - report.devices.begin())
        visit(launch);
    }
    for (const auto& [call, wait] : waits_) {
      if (wait.count < kLeastRepeats) continue;
      const double ns = wait.least_ns * static_cast<double>(wait.count);
      waiting.add(call, ns, wait.count);
      if (ns > std::exchange(worst_wait_ns_, std::max(ns, worst_wait_ns_))) worst_wait = call.name;
    }
    const double busy_ns =
        report.devices.empty() ? report.time_split.kernels_ns : busiest->compute_ns + busiest->exposed_ns;
    span_ns = busy_ns + idle_ns_ + waiting.ns;
  }

  Waste launching, unfused, slow_products, waiting;
  std::string worst_wait;
  std::map<std::string, double> products;
  u64 launches = 0;
  double span_ns = 0;

 private:
  struct Wait {
    u64 count = 0;
    double least_ns = 0;  // the others also hold allocations and the loading of code
  };

  void visit(const LaunchEntry& launch) {
    ++launches;
    const LaunchOrigin& origin = log_.origin(launch.origin);
    const double ns = launch.end_ns - launch.start_ns;
    const double idle_ns = busy_until_ns_ ? launch.start_ns - *busy_until_ns_ : 0;
    busy_until_ns_ = std::max(busy_until_ns_.value_or(0), launch.end_ns);
    if (!launch.in_graph && !origin.after_wait.name.empty()) {
      Wait& wait = waits_[{origin.after_wait.name, "", origin.after_wait.source}];
      wait.least_ns = std::max(0.0, wait.count++ == 0 ? idle_ns : std::min(wait.least_ns, idle_ns));
    } else if (!launch.in_graph && idle_ns > 0) {
      idle_ns_ += std::min(idle_ns, host_.launch_call_ns);
      launching.add(origin.call, std::min(idle_ns, host_.launch_call_ns));
    }
    // Fused, a chain would take about as long as its longest link.
    if (origin.continues_chain) unfused.add(origin.call, std::min(ns, chain_ns_));
    chain_ns_ = origin.continues_chain ? std::max(ns, chain_ns_) : ns;
    if (origin.slow_product.empty()) return;
    slow_products.add(origin.call, ns);
    products[origin.slow_product] += ns;
  }

  const LaunchLog& log_;
  const HostConfig& host_;
  std::optional<double> busy_until_ns_;
  double idle_ns_ = 0;
  double chain_ns_ = 0;
  double worst_wait_ns_ = -1;
  std::map<OperatorCall, Wait> waits_;
};

std::vector<Site> worst_places(const Waste& waste) {
  std::vector<Site> sites;
  sites.reserve(waste.by_line.size());
  for (const auto& [line, ns] : waste.by_line) sites.push_back({0, line, with_digits(ns / waste.ns, 3)});
  std::ranges::stable_sort(sites, std::greater{}, &Site::share);
  sites.resize(std::min(sites.size(), kMostPlaces));
  return sites;
}

}  // namespace

std::vector<Finding> diagnose_operators(const Report& report) {
  if (!report.launches.has_operators()) return {};
  const OperatorSurvey survey(report);
  std::vector<Finding> findings;
  const auto add = [&](const Waste& waste, Finding finding, const std::string& change) {
    if (waste.ns < kLeastShare * survey.span_ns || waste.count == 0) return;
    finding.cost = std::round(100 * std::min(1.0, waste.ns / survey.span_ns)) / 100;
    finding.sites = worst_places(waste);
    if (const double ns = std::round(survey.span_ns - waste.ns); !change.empty() && ns > 0)
      finding.what_if = {change, ns, with_digits(survey.span_ns / ns, 4)};
    findings.push_back(std::move(finding));
  };
  add(survey.launching,
      {"launch_bound",
       fmt::format("the GPU waits for the host before {} of {}, even with no time counted for Python",
                   count_text(static_cast<double>(survey.launching.count)),
                   plural(survey.launches, "launch", "launches")),
       "Capture the step with torch.cuda.graph, or compile it with mode=\"reduce-overhead\"; or raise the batch size."},
      "with no gaps between launches");
  add(survey.unfused,
      {"fusable_operators",
       fmt::format("{} of elementwise operators read what the one before has just written",
                   plural(survey.unfused.count, "launch", "launches")),
       "Fuse them with torch.compile, or call an operator that is fused already, such as F.gelu, F.rms_norm or an "
       "optimizer with fused=True."},
      "with each chain as quick as its longest link");
  if (!survey.products.empty()) {
    const auto worst = std::ranges::max_element(survey.products, {}, [](const auto& entry) { return entry.second; });
    add(survey.slow_products,
        {"misses_tensor_cores", "matrix products miss the fastest kernels; the costliest is " + worst->first,
         "Use autocast or torch.set_float32_matmul_precision(\"high\") for float32, and pad 16-bit widths, such as a "
         "vocabulary, to a multiple of 8."},
        "");
  }
  add(survey.waiting,
      {"synchronising_copy",
       fmt::format("the host waits for the GPU {}, most dearly in {}, and leaves it with nothing to do",
                   plural(survey.waiting.count, "time"), survey.worst_wait),
       "Keep values on the GPU and read them less often, and copy from pinned memory with non_blocking=True."},
      "without those waits");
  return findings;
}

}  // namespace warpsim
