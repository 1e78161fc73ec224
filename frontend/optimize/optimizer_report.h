// What `optimize` prints, and its JSON.
#pragma once

#include "frontend/optimize/optimizer.h"
#include "support/text.h"

namespace warpsim {

// The paths that each trial's PTX was written to, by its name.
using WrittenPtx = std::map<std::string, std::vector<std::string>>;

std::string render_optimization(const OptimizerResult& result, const Config& config, const WrittenPtx& files,
                                const Style& style);
std::string optimization_json(const OptimizerResult& result, const Config& config, const WrittenPtx& files,
                              std::optional<double> tolerance);

}  // namespace warpsim
