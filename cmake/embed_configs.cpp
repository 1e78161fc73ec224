// embed_configs OUTPUT CONFIG...: writes the source file behind sim/config/builtin.h. It parses the configs too, which
// would otherwise be a quarter of a short run.
#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <span>
#include <sstream>

namespace {

std::string literal(const std::string& text) { return "R\"yaml(" + text + ")yaml\""; }

// As FlatYamlNodes.
void write_nodes(const YAML::Node& node, std::ostream& out) {
  const char* const kind = node.IsMap() ? "map" : node.IsSequence() ? "list" : node.IsScalar() ? "scalar" : "null";
  out << "    {Yaml::Kind::" << kind << ", " << node.size() << ", " << literal(node.Scalar()) << "},\n";
  for (const auto& child : node) {
    if (node.IsMap()) write_nodes(child.first, out);
    write_nodes(node.IsMap() ? child.second : YAML::Node(child), out);
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::ostringstream nodes, configs;
  for (int number = 0; const std::filesystem::path path : std::span(argv, argc).subspan(2)) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    nodes << "constexpr FlatYamlNode kNodes" << ++number << "[] = {\n";
    try {
      write_nodes(YAML::Load(text.str()), nodes);
    } catch (const YAML::Exception& error) {
      std::cerr << path.string() << ": " << error.what() << '\n';
      return 1;
    }
    nodes << "};\n";
    configs << "    {" << literal(path.stem()) << ", " << literal(text.str()) << ", kNodes" << number << "},\n";
  }
  std::ofstream out(argv[1]);
  out << "// Generated from configs/ by cmake/embed_configs.cpp.\n#include \"sim/config/builtin.h\"\n"
      << "namespace warpsim {\n"
      << nodes.str() << "constexpr BuiltinConfig kConfigs[] = {\n"
      << configs.str() << "};\nstd::span<const BuiltinConfig> builtin_configs() { return kConfigs; }\n}\n";
  return out.flush() ? 0 : 1;
}
