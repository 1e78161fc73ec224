#pragma once

#include "frontend/calibrate/fit.h"
#include "sim/config/config.h"

namespace warpsim {

// Adds the settings under which `config`, whose timing is already fitted, draws the measured power. The card gives each
// load's power and pace, and the simulator what happens in a round of it. What the figures do not settle stays near the
// config's own values.
void fit_power(const Measurements& measurements, const Config& config, u32 jobs, FittedConfig& fitted);

}  // namespace warpsim
