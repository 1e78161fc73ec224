#include "sim/config/plugins.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

#include "sim/config/policy.h"
#include "sim/observer.h"
#include "support/diagnostic.h"

namespace warpsim {
namespace {

std::vector<MakeObserver>& observer_makers() {
  static std::vector<MakeObserver> makers;
  return makers;
}

}  // namespace

void register_observer(MakeObserver make) { observer_makers().push_back(make); }

std::string load_plugin(const std::string& path) {
  std::error_code error;
  std::string whole_path = std::filesystem::canonical(path, error);
  if (error) throw InputError(fmt::format("cannot load the plug-in '{}': {}", path, error.message()));
  constexpr const char* kHint = "build it as a shared library that includes <warpsim/policies.h> of this release";
  void* library = dlopen(whole_path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw InputError(fmt::format("cannot load the plug-in '{}': {}", path, dlerror()), kHint);
  const auto* interface = static_cast<const unsigned*>(dlsym(library, "warpsim_plugin_interface"));
  if (interface == nullptr || *interface != kPluginInterface)
    throw InputError(fmt::format("'{}' is not a plug-in for this release of warpsim", path), kHint);
  return whole_path;
}

PluginObservers::PluginObservers() {
  for (const MakeObserver make : observer_makers()) observers_.push_back(make());
}

PluginObservers::~PluginObservers() = default;

void PluginObservers::attach(SimOptions& options) const {
  for (const auto& observer : observers_) options.observers.push_back(observer.get());
}

void PluginObservers::finish() const {
  for (const auto& observer : observers_) observer->on_finish();
}

}  // namespace warpsim
