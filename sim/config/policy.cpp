#include "sim/config/policy.h"

#include <fmt/core.h>

#include "support/diagnostic.h"

namespace warpsim {

double PolicySetup::parameter(const std::string& name) const {
  if (const auto given = choice_.parameters.find(name); given != choice_.parameters.end()) return given->second;
  for (const PolicyParameter& parameter : description_.parameters) {
    if (parameter.name == name) return parameter.default_value;
  }
  throw InputError("policy " + description_.name + " reads a parameter that it does not declare: " + name);
}

u64& PolicySetup::counter(std::string_view name) const {
  return counters_["policy__" + std::string(key_) + '.' + std::string(name) + ".sum"];
}

void Policy::refuse(const std::string& what_it_did) const {
  throw InputError(std::string("the policy '") + name_ + "' of " + key_ + ' ' + what_it_did);
}

std::map<std::string, PolicyEntry>& policies_of_kind(std::string_view kind) {
  static std::map<std::string, std::map<std::string, PolicyEntry>> catalogue;
  const std::string name(kind);
  // Looking up must not write: sweeps build GPUs on several threads.
  const auto found = catalogue.find(name);
  return found != catalogue.end() ? found->second : catalogue[name];
}

void Wakeable::wake_until(Cycle now) {
  while (alarm_ <= now) {
    const Cycle asked_for = std::exchange(alarm_, kNever);
    on_wake(asked_for);
    if (alarm_ <= asked_for) refuse(fmt::format("was woken for cycle {}, and asked for no later one", asked_for));
  }
}

}  // namespace warpsim
