#include "support/flat_yaml.h"

#include "support/yaml_node.h"

namespace warpsim {
namespace {

Yaml take_tree(const std::shared_ptr<const YamlDocument>& document, const FlatYamlNode*& next) {
  const FlatYamlNode& flat = *next++;
  Yaml::Data node{.document = document, .kind = flat.kind, .text = std::string(flat.text)};
  for (u32 i = 0; i < flat.children; ++i) {
    if (flat.kind == Yaml::Kind::list) {
      node.items.push_back(take_tree(document, next));
    } else {
      node.entries.push_back({take_tree(document, next), take_tree(document, next)});
    }
  }
  return Yaml(std::make_shared<const Yaml::Data>(std::move(node)));
}

}  // namespace

Yaml unflatten_yaml(std::string name, std::span<const FlatYamlNode> nodes) {
  const FlatYamlNode* next = nodes.data();
  return take_tree(std::make_shared<const YamlDocument>(YamlDocument{{std::move(name), {}}}), next);
}

}  // namespace warpsim
