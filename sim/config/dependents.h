// Values that follow others. A file or an override changes a few keys, and those that it leaves alone keep their
// meaning.
#pragma once

#include <functional>
#include <string>

#include "sim/config/config.h"

namespace warpsim {

using IsStated = std::function<bool(const std::string& key)>;

// `config` is `before` with the stated keys changed. L2 and the crossbar keep their pace in L2's cycles, though their
// keys count the SMs', and the limits on L2's ways keep their share.
void follow_changes(Config& config, const Config& before, const IsStated& is_stated);

// Fuses TPCs off or adds some, evenly over the GPCs, until there are layout.sms SMs.
void fit_to_sm_count(LayoutConfig& layout);

}  // namespace warpsim
