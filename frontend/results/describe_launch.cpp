#include "frontend/results/describe_launch.h"

#include <cmath>

#include "frontend/diagnosis/diagnose.h"

namespace warpsim {
namespace {

constexpr size_t kMostProgramsRemembered = 4096;

}  // namespace

const std::vector<Role>& LaunchDescriber::roles_in(const std::shared_ptr<const Program>& program) {
  if (const auto found = roles_.find(program); found != roles_.end()) return found->second;
  if (roles_.size() == kMostProgramsRemembered) roles_.clear();
  return roles_[program] = roles_of(*program);
}

LaunchReport LaunchDescriber::describe(const LaunchActivity& activity) {
  const LaunchResult& result = activity.result;
  const Launch& launch = result.launch;
  LaunchReport report{
      .id = launch.id,
      .kernel = launch.program->kernel->name,
      .stand_in = launch.stand_in ? launch.stand_in->name : "",
      .grid = launch.grid,
      .block = launch.block,
      .cluster = launch.cluster.volume() > 1 ? std::optional(launch.cluster) : std::nullopt,
      .dynamic_shared_bytes = launch.dynamic_shared_bytes,
      .device = activity.result.launch.device,
      .stream = activity.stream,
      .start_ns = tidy(activity.start_ns),
      .end_ns = tidy(activity.end_ns),
      .partial = result.partial,
      .sampling = result.sampling,
      .fault = result.fault ? result.fault->what() : "",
      .metrics = derive_metrics(config_, result),
      .opcodes = count_opcodes(result),
  };
  std::optional<Profile> profile;
  if (result.was_timed()) {
    profile.emplace(config_, result, roles_in(launch.program));
    report.metrics.insert(profile->metrics().begin(), profile->metrics().end());
  }
  std::erase_if(report.metrics, [](const auto& metric) { return !std::isfinite(metric.second); });
  for (auto& [name, value] : report.metrics) value = tidy(value);
  if (profile) diagnose(report, &config_, &*profile);
  return report;
}

}  // namespace warpsim
