#include "frontend/diagnosis/diagnose.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frontend/diagnosis/operator_rules.h"
#include "frontend/diagnosis/roofline.h"
#include "frontend/diagnosis/rule.h"
#include "support/text.h"

namespace warpsim {
namespace {

// A change that would save less of the time than this is not worth a reader's attention.
constexpr double kLeastCost = 0.12;

std::vector<std::string> lacked_by(const Rule& rule, const Metrics& metrics) {
  std::vector<std::string> lacked;
  for (const char* name : {metric::kDuration, metric::kCycles, metric::kSmThroughput}) {
    if (!metrics.contains(name)) lacked.emplace_back(name);
  }
  for (const NeededMetric& need : rule.needs) {
    if (!metrics.contains(need.metric)) lacked.emplace_back(need.measured_as);
  }
  return lacked;
}

bool crosses_pcie(Direction direction, TransferRoute /*route*/) {
  return direction == Direction::host_to_device || direction == Direction::device_to_host;
}

double to_hundredths(double share) { return std::round(100 * share) / 100; }

std::optional<Finding> diagnose_transfers(const Report& report) {
  const auto [count, bytes, ns] = report.transfers.total(crosses_pcie);
  const auto is_pageable = [](Direction /*direction*/, TransferRoute route) {
    return route == TransferRoute::pageable;
  };
  const double pageable_ns = report.transfers.total(is_pageable).ns;
  const TimeSplit& split = report.time_split;
  const double exposed = std::min(ns, split.transfers_ns);  // while no kernel ran
  const double cost = exposed / (exposed + split.kernels_ns);
  if (exposed <= split.kernels_ns || exposed <= split.launch_overhead_ns) return {};
  const char* pinning = report.launches.has_operators() ? "pin the host's tensors with pin_memory(), "
                                                        : "pin the host's buffers with cudaMallocHost, ";
  const double rest_ns = std::round(report.total_ns - exposed);
  return Finding{
      .rule = "transfer_bound",
      .evidence = fmt::format("moving {} over PCIe takes {:.3g} times as long as the kernels", bytes_text(bytes),
                              exposed / split.kernels_ns),
      .advice = fmt::format("Keep data on the GPU between launches, {}or overlap copies with kernels in streams.",
                            2 * pageable_ns > ns ? pinning : ""),
      .cost = to_hundredths(cost),
      .what_if = WhatIf{"with the data already on the GPU", rest_ns, with_digits(report.total_ns / rest_ns, 4)}};
}

// On the GPU that waits least, since the others also wait for that one.
std::optional<Finding> diagnose_communication(const Report& report) {
  constexpr double kLeastShare = 0.1;
  const DeviceTotal* least = nullptr;
  for (const DeviceTotal& device : report.devices) {
    if (device.exposed_ns > 0 && device.compute_ns > 0 && (least == nullptr || device.exposed_ns < least->exposed_ns))
      least = &device;
  }
  if (least == nullptr) return {};
  const double busy_ns = least->compute_ns + least->exposed_ns, cost = least->exposed_ns / busy_ns;
  if (cost < kLeastShare) return {};
  return Finding{
      .rule = "exposed_communication",
      .evidence = fmt::format("GPU {} does nothing but communicate for {:.0f}% of its busy time, and no GPU for less",
                              least - report.devices.data(), 100 * cost),
      .advice =
          "Send fewer and larger messages, or give them a stream of their own and independent work to run beside.",
      .cost = to_hundredths(cost),
      .what_if = WhatIf{"with all communication hidden", std::round(least->compute_ns),
                        with_digits(busy_ns / least->compute_ns, 4)}};
}

}  // namespace

const std::vector<const Rule*>& all_rules() {
  static const std::vector<const Rule*> kRules = [] {
    std::vector<const Rule*> rules;
    for (const auto family : {memory_rules(), arithmetic_rules(), parallelism_rules(), tensor_rules()}) {
      for (const Rule& rule : family) rules.push_back(&rule);
    }
    return rules;
  }();
  return kRules;
}

const Rule* find_rule(std::string_view name) {
  const auto found = std::ranges::find(all_rules(), name, &Rule::name);
  return found != all_rules().end() ? *found : nullptr;
}

std::optional<Detection> apply(const Rule& rule, const LaunchFigures& figures) {
  if (figures.bottleneck == Bottleneck::launch_overhead || !lacked_by(rule, figures.metrics).empty()) return {};
  std::optional<Detection> detection = rule.detect(figures);
  return detection && detection->cost * figures.running >= kLeastCost ? detection : std::nullopt;
}

void rank(LaunchReport& launch) {
  // A gain that was simulated, and is real, counts for more than any estimate.
  std::ranges::stable_sort(launch.findings, std::greater{}, [](const Finding& finding) {
    return std::pair(finding.what_if && finding.best_known_cost() >= kLeastCost, finding.best_known_cost());
  });
  launch.verdict = find_bottleneck(launch.metrics);
  if (!launch.verdict || launch.findings.empty()) return;
  const Finding& first = launch.findings.front();
  const std::vector<Bottleneck>& agreeing = find_rule(first.rule)->verdicts;
  if (agreeing.empty() || std::ranges::count(agreeing, launch.verdict->kind) != 0 ||
      first.best_known_cost() < kLeastCost)
    return;
  const Metrics& metrics = launch.metrics;
  const bool is_l1_busier =
      metric_or_zero(metrics, metric::kL1Throughput) > metric_or_zero(metrics, metric::kL2Throughput);
  const bool prefers_l1 = agreeing.front() == Bottleneck::l2_bandwidth && is_l1_busier;
  launch.verdict = Verdict{prefers_l1 ? Bottleneck::l1_bandwidth : agreeing.front(), first.evidence};
}

void diagnose(LaunchReport& launch, const Config* config, const Profile* profile) {
  launch.findings.clear();
  launch.skipped_rules.clear();
  if (!launch.fault.empty()) return;
  launch.verdict = find_bottleneck(launch.metrics);
  if (config != nullptr) launch.roofline = place_on_roofline(*config, launch.metrics);
  for (const Rule* rule : all_rules()) {
    if (auto lacked = lacked_by(*rule, launch.metrics); !lacked.empty()) {
      launch.skipped_rules.push_back({std::string(rule->name), std::move(lacked)});
    }
  }
  // A stand-in's code is not the user's to change.
  if (!launch.verdict || !launch.stand_in.empty()) return;
  const LaunchFigures figures(launch.metrics, launch.verdict->kind);
  std::vector<std::pair<const Rule*, Detection>> detections;
  double left = 1;  // of the time, once the costliest cause that follows no other is gone
  for (const Rule* rule : all_rules()) {
    std::optional<Detection> found = apply(*rule, figures);
    // The grid of a launch that was cut short says nothing about its tail.
    if (!found || (launch.partial && rule->name == "tail_wave")) continue;
    if (!found->follows_others) left = std::min(left, 1 - found->cost * figures.running);
    detections.emplace_back(rule, std::move(*found));
  }
  for (const auto& [rule, found] : detections) {
    const double cost = found.cost * figures.running * (found.follows_others ? left : 1);
    if (cost < kLeastCost) continue;
    Finding finding{std::string(rule->name), found.evidence, found.advice, to_hundredths(cost)};
    if (profile != nullptr) {
      finding.ptx_file = profile->module().source.name;
      finding.sites = profile->sites(rule->located_by);
    }
    launch.findings.push_back(std::move(finding));
  }
  rank(launch);
}

std::vector<Finding> diagnose_run(const Report& report, bool with_gains) {
  const auto is_timed = [](const KernelTotal& kernel) {
    return kernel.timed_launches == kernel.launches && kernel.faulted_launches == 0;
  };
  if (report.launches.empty() || !std::ranges::all_of(report.launches.kernels(), is_timed)) return {};
  std::vector<Finding> findings = diagnose_operators(report);
  if (std::optional<Finding> finding = diagnose_transfers(report)) findings.push_back(std::move(*finding));
  if (std::optional<Finding> finding = diagnose_communication(report)) findings.push_back(std::move(*finding));
  std::ranges::stable_sort(findings, std::greater{}, &Finding::cost);
  for (Finding& finding : findings) {
    if (!with_gains) finding.what_if.reset();
  }
  return findings;
}

}  // namespace warpsim
