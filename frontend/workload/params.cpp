#include "frontend/workload/params.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpsim {
namespace {

bool is_arithmetic(std::string_view text) {
  return !parse_number(text) && text.find_first_of("$(+-*/%") != std::string_view::npos;
}

}  // namespace

Params::Params(const std::optional<Yaml>& declared, std::span<const std::string> overrides) {
  const auto entries = declared ? declared->entries() : std::span<const YamlEntry>{};
  std::vector<std::string> names(entries.size());
  std::ranges::transform(entries, names.begin(), &YamlEntry::name);
  std::map<std::string, Yaml> given;
  for (const std::string& text : overrides) {
    const size_t equals = text.find('=');
    if (equals == std::string::npos) {
      throw InputError(fmt::format("'{}' is not NAME=VALUE", text), "for example, --param n=1024");
    }
    const std::string name(trimmed(std::string_view(text).substr(0, equals)));
    if (std::ranges::find(names, name) == names.end()) {
      throw InputError(fmt::format("the workload has no param '{}'", name),
                       names.empty() ? "declare it with 'params: {" + name + ": ...}'" : suggest(name, names));
    }
    given.insert_or_assign(name, parse_yaml_argument(text.substr(equals + 1), text));
  }
  for (const YamlEntry& entry : entries) {
    const auto replaced = given.find(entry.name());
    const Yaml& value = replaced != given.end() ? replaced->second : entry.value;
    const bool is_size = value.is_scalar() && value.text().ends_with('B') && parse_size(value.text());
    values_[entry.name()] = is_size ? Number::of_integer(value.size()) : number(value);
  }
}

Number Params::number(const Yaml& node) const {
  if (!node.is_scalar() || !is_arithmetic(node.text())) return node.number();
  return node.locating([&] { return evaluate_expression(node.text(), values_); });
}

u64 Params::whole(const Yaml& node, u64 least, u64 most) const {
  if (!node.is_scalar() || !is_arithmetic(node.text())) return node.whole(least, most);
  const Number value = number(node);
  if (!value.whole) {
    throw node.error(fmt::format("'{}' is {}, which is not a whole number", node.text(), value.real),
                     "round it with ceil() or floor()");
  }
  if (*value.whole < least || *value.whole > most) {
    const bool low = *value.whole < least;
    throw node.error(fmt::format("'{}' is {}, but must be at {} {}", node.text(), value.real, low ? "least" : "most",
                                 low ? least : most));
  }
  return static_cast<u64>(*value.whole);
}

u64 Params::size(const Yaml& node, u64 most) const {
  if (node.is_scalar() && is_arithmetic(node.text())) return whole(node, 0, most);
  if (node.size() > most) throw node.error(fmt::format("'{}' is more than {} bytes", node.text(), most));
  return node.size();
}

bool looks_numeric(std::string_view text) {
  return parse_number(text) || is_arithmetic(text) || (!text.empty() && text[0] >= '0' && text[0] <= '9');
}

}  // namespace warpsim
