#include "sim/gpu/trial.h"

#include <cstring>

namespace warpsim {

SimOptions options_for_trials(const SimOptions& program) {
  SimOptions options{.mode = Mode::estimate,
                     .jobs = program.jobs,
                     .seed = program.seed,
                     .cold_caches = program.cold_caches,
                     .ideal = program.ideal};
  options.ideal.no_tail = false;  // the program's GPU applies it
  return options;
}

void copy_variables(const Launch& launch, const AddressSpace& from, AddressSpace& to) {
  for (size_t i = 0; i < launch.program->module->variables.size(); ++i) {
    const Region* own = from.find(launch.variable_addresses[i]);
    const Region* copy = own != nullptr ? to.allocate_at(own->address, own->bytes, own->kind) : nullptr;
    if (copy != nullptr) std::memcpy(copy->host, own->host, own->bytes);
  }
}

LaunchResult run_trial(System& system, Launch launch, Launch::Trial trial) {
  launch.device = launch.first_sm = launch.sm_count = 0;
  launch.mode = Mode::estimate;
  launch.in_graph = false;
  launch.trial = trial;
  system.submit(std::move(launch), 0);
  return std::move(system.advance(kNever).at(0));
}

LaunchResult run_team_trial(System& system, Launch launch, u32 members) {
  launch.first_sm = launch.sm_count = 0;
  launch.mode = Mode::timing;
  launch.in_graph = false;
  launch.trial = Launch::Trial{};
  for (u32 member = 0; member < members; ++member) {
    launch.device = launch.id = member;
    std::memcpy(launch.parameters.data(), &member, sizeof member);
    system.submit(launch, 0);
  }
  LaunchResult last;
  while (system.busy() && !last.fault) {
    for (LaunchResult& result : system.advance(kNever)) {
      if (!last.fault && (result.fault || result.end > last.end)) last = std::move(result);
    }
  }
  last.sampling.emplace();
  return last;
}

}  // namespace warpsim
