// The files of configs/, which the build puts into the library.
#pragma once

#include <span>
#include <string_view>

namespace warpsim {

struct BuiltinConfig {
  std::string_view name;  // "h100"
  std::string_view text;
  std::string_view bare_text;  // without its comments, on which the parser would spend most of its time
};

// In order of name.
std::span<const BuiltinConfig> builtin_configs();

}  // namespace warpsim
