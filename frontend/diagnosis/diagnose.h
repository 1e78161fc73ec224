// Applies the rules. They judge by metrics alone, so a real GPU's profile serves as well as a simulation.
#pragma once

#include "frontend/diagnosis/profile.h"
#include "frontend/report/report.h"

namespace warpsim {

// Sets the verdict, the roofline, the findings and the skipped rules. Without a config there is no roofline, and
// without a profile a finding has no place in the code.
void diagnose(LaunchReport& launch, const Config* config, const Profile* profile = nullptr);

// The findings about a run as a whole. Their gains need no simulation.
std::vector<Finding> diagnose_run(const Report& report, bool with_gains = false);

// Puts the costliest finding first, and makes the verdict agree with it.
void rank(LaunchReport& launch);

// Works out the metrics that the rules read from those that a profiler gives, where it can.
void complete_measured_metrics(LaunchReport& launch, const Config* config);

}  // namespace warpsim
