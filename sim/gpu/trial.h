// Runs of a kernel on a GPU apart from the program's, for their time alone.
#pragma once

#include "sim/gpu/system.h"

namespace warpsim {

SimOptions options_for_trials(const SimOptions& program);
// Gives `to` the launch's module variables, at the same addresses.
void copy_variables(const Launch& launch, const AddressSpace& from, AddressSpace& to);
LaunchResult run_trial(System& system, Launch launch, Launch::Trial trial);

// The same on several GPUs at once, for a StandIn::Team. Gives the result of the one that ends last, or that faults.
LaunchResult run_team_trial(System& system, Launch launch, u32 members);

}  // namespace warpsim
