// The files of configs/, which the build puts into the library.
#pragma once

#include <span>
#include <string_view>

#include "support/flat_yaml.h"

namespace warpsim {

struct BuiltinConfig {
  std::string_view name;  // "h100"
  std::string_view text;
  std::span<const FlatYamlNode> parsed;
};

// In order of name.
std::span<const BuiltinConfig> builtin_configs();

}  // namespace warpsim
