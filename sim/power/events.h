#pragma once

#include "sim/config/config.h"
#include "sim/gpu/launch_result.h"

namespace warpsim {

// How often each event happened in a timed launch. `data` weighs each by its toggling: 1 for random bits, and 0 for
// bits that stand still. A signal of which there is no sample counts as random.
ByEvent count_energy_events(const Config& config, const LaunchResult& result);

EnergyPart part_of(EnergyEvent event);

}  // namespace warpsim
