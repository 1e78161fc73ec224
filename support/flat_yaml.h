// YAML that was parsed when the program was built.
#pragma once

#include "support/yaml.h"

namespace warpsim {

// It is followed by its items, or by each of its keys and that key's value.
struct FlatYamlNode {
  Yaml::Kind kind;
  u32 children;
  std::string_view text;
};

// Its nodes know the name of their file, but not their lines.
Yaml unflatten_yaml(std::string name, std::span<const FlatYamlNode> nodes);

}  // namespace warpsim
