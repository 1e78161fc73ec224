// Shared libraries that bring policies and observers.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/options.h"

namespace warpsim {

// Its policies can then be named in configs. Returns its absolute path. It is never unloaded. Throws InputError.
std::string load_plugin(const std::string& path);

// One of each observer that has been registered.
class PluginObservers {
 public:
  PluginObservers();
  ~PluginObservers();

  void attach(SimOptions& options) const;
  void finish() const;

 private:
  std::vector<std::unique_ptr<Observer>> observers_;
};

}  // namespace warpsim
