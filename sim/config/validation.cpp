#include "sim/config/validation.h"

#include <map>

#include "sim/config/load.h"
#include "sim/config/value.h"

namespace warpsim {

Validation validation_of(const Config& config) {
  static const std::map<std::string, Validation> known{{"h100", Validation::card},
                                                       {"h200", Validation::card},
                                                       {"a100", Validation::published},
                                                       {"b200", Validation::published},
                                                       {"rtx2070super", Validation::published},
                                                       {"rtx4090", Validation::published}};
  const auto found = known.find(config.name);
  Config one = config;
  one.devices = 1;
  if (found == known.end() || !have_same_values(std::move(one), load_config(config.name))) return Validation::none;
  if (config.devices == 1) return found->second;
  // No machine of several GPUs was at hand, and published times are of NVSwitch boards.
  return config.links.nvlinks != 0 ? Validation::published : Validation::none;
}

}  // namespace warpsim
