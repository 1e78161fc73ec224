#include "sim/config/value.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace warpsim {
namespace {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

// A number may carry the unit that its parameter declares, and a clock may be in GHz.
double quantity(const Yaml& value, const std::string& unit) {
  if (unit == "bytes") return static_cast<double>(value.size());
  if (value.is_scalar() && !unit.empty() && !parse_number(value.text())) {
    const std::string text = lower_case(value.text());
    const auto before = [&](const std::string& suffix) {
      return text.ends_with(suffix) ? parse_number(text.substr(0, text.size() - suffix.size())) : std::nullopt;
    };
    if (const auto number = before(lower_case(unit))) return number->real;
    if (const auto number = before("ghz"); number && unit == "MHz") return std::round(number->real * 1e9) / 1e6;
  }
  return value.number().real;
}

double checked(const Yaml& value, double number, const Parameter& parameter, bool whole) {
  const auto shown = [&](double limit) {
    if (std::holds_alternative<Bytes*>(parameter.field)) return size_text(static_cast<u64>(limit));
    return fmt::format("{}", limit);
  };
  const bool is_u32 = whole && !std::holds_alternative<Bytes*>(parameter.field) && parameter.policy_kind.empty();
  const double most = is_u32 ? std::min<double>(parameter.most, std::numeric_limits<u32>::max()) : parameter.most;
  if (number >= parameter.least && number <= most && (!whole || number == std::floor(number))) return number;
  throw value.error(
      fmt::format("{} must be {}from {} to {}, not {}", parameter.key, whole ? "a whole number " : "",
                  shown(parameter.least), shown(most), value.text()),
      parameter.unit.empty() ? parameter.meaning : fmt::format("{} ({})", parameter.meaning, parameter.unit));
}

u32 count_of(const Parameter& parameter, const Yaml& value) {
  return static_cast<u32>(checked(value, quantity(value, parameter.unit), parameter, true));
}

const PolicyDescription& chosen_policy(const Parameter& policy) {
  return policies_of_kind(policy.policy_kind).at(std::get<PolicyChoice*>(policy.field)->name).description;
}

void assign_policy(const Parameter& parameter, PolicyChoice& choice, const Yaml& value) {
  const auto name = value.is_map() ? value.find("name") : value;
  if (name) {
    std::vector<std::string> names;
    for (const auto& [known, entry] : policies_of_kind(parameter.policy_kind)) names.push_back(known);
    const std::string& chosen = names[name->choice(names, parameter.key + " policy")];
    if (chosen != choice.name || !value.is_map()) choice = {chosen};
  }
  if (!value.is_map()) return;
  for (const YamlEntry& entry : value.entries()) {
    if (entry.name() != "name") assign_policy_parameter(parameter, entry.name(), entry.key, entry.value);
  }
}

// The names before each dot of a key.
std::vector<std::string> sections_of(std::string_view key) {
  std::vector<std::string> sections;
  for (size_t dot = 0; (dot = key.find('.')) != std::string_view::npos; key.remove_prefix(dot + 1)) {
    sections.emplace_back(key.substr(0, dot));
  }
  return sections;
}

}  // namespace

void assign(const Parameter& parameter, const Yaml& value) {
  if (value.is_null()) throw value.error(parameter.key + " has no value");
  std::visit(Overloaded{
                 [&](u32* field) { *field = count_of(parameter, value); },
                 [&](double* field) { *field = checked(value, quantity(value, parameter.unit), parameter, false); },
                 [&](bool* field) { *field = value.boolean(); },
                 [&](Bytes* field) {
                   field->count = static_cast<u64>(checked(value, static_cast<double>(value.size()), parameter, true));
                 },
                 [&](std::string* field) {
                   const auto& choices = parameter.choices;
                   *field = choices.empty() ? value.text() : choices[value.choice(choices, parameter.key)];
                 },
                 [&](std::vector<u32>* field) {
                   field->clear();
                   for (const Yaml& item : value.one_or_more()) field->push_back(count_of(parameter, item));
                 },
                 [&](PolicyChoice* field) { assign_policy(parameter, *field, value); },
             },
             parameter.field);
}

void assign_values_of_old_files(const Schema& schema, const std::set<std::string>& given) {
  for (const Parameter& parameter : schema.parameters()) {
    if (parameter.value_in_old_files.empty() || given.contains(parameter.key)) continue;
    assign(parameter, parse_yaml_argument(parameter.value_in_old_files, "the default of " + parameter.key));
  }
}

void assign_policy_parameter(const Parameter& policy, const std::string& name, const Yaml& key, const Yaml& value) {
  PolicyChoice& choice = *std::get<PolicyChoice*>(policy.field);
  if (choice.name.empty()) throw key.error(policy.key + " needs a name");
  const auto& declared = chosen_policy(policy).parameters;
  const auto found = std::ranges::find(declared, name, &PolicyParameter::name);
  if (found == declared.end()) {
    std::vector<std::string> names(declared.size());
    std::ranges::transform(declared, names.begin(), &PolicyParameter::name);
    throw key.error(fmt::format("the {} policy '{}' has no parameter '{}'", policy.key, choice.name, name),
                    names.empty() ? "it has none; choose another policy with " + policy.key : suggest(name, names));
  }
  Parameter limits{policy.key + '.' + name, policy.field, "", found->meaning, found->least, found->most};
  choice.parameters[name] = checked(value, value.number().real, limits.policy(policy.policy_kind), found->whole);
}

std::map<std::string, double> policy_parameters(const Parameter& policy) {
  const PolicyChoice& choice = *std::get<PolicyChoice*>(policy.field);
  auto values = choice.parameters;
  // A saved report may name a policy that only its author's build has.
  if (!policies_of_kind(policy.policy_kind).contains(choice.name)) return values;
  for (const PolicyParameter& declared : chosen_policy(policy).parameters) {
    values.emplace(declared.name, declared.default_value);
  }
  return values;
}

std::string value_text(const Parameter& parameter) {
  return std::visit(Overloaded{
                        [](auto* field) { return fmt::format("{}", *field); },
                        [](Bytes* field) { return size_text(field->count); },
                        [](std::string* field) { return yaml_scalar(*field); },
                        [](std::vector<u32>* field) {
                          std::string text;
                          for (const u32 item : *field) text += fmt::format("{}{}", text.empty() ? "" : ", ", item);
                          return '[' + text + ']';
                        },
                        [&](PolicyChoice* field) {
                          std::string rest;
                          for (const auto& [name, value] : policy_parameters(parameter)) {
                            rest += fmt::format(", {}: {}", name, value);
                          }
                          return rest.empty() ? field->name : "{name: " + field->name + rest + '}';
                        },
                    },
                    parameter.field);
}

bool have_same_values(Config a, Config b) {
  Schema of_a, of_b;
  describe(of_a, a);
  describe(of_b, b);
  return std::ranges::equal(of_a.parameters(), of_b.parameters(), [](const Parameter& one, const Parameter& other) {
    if (!one.policy_kind.empty()) return value_text(one) == value_text(other);  // with its defaults filled in
    return std::visit([&]<class Value>(Value* value) { return *value == *std::get<Value*>(other.field); }, one.field);
  });
}

std::string config_text(Config config, bool commented) {
  Schema schema;
  describe(schema, config);
  // A section must not be opened twice, so its keys are gathered where it first appears.
  std::map<std::string, size_t> first_seen;
  std::map<std::vector<size_t>, const Parameter*> in_order;
  for (const Parameter& parameter : schema.parameters()) {
    std::vector<size_t> place;
    for (size_t end = 0; end != std::string::npos;) {
      end = parameter.key.find('.', end + 1);
      place.push_back(first_seen.emplace(parameter.key.substr(0, end), first_seen.size()).first->second);
    }
    in_order[place] = &parameter;
  }
  std::string text = "format: 1\n";
  std::vector<std::string> open;
  for (const auto& [place, parameter] : in_order) {
    const auto sections = sections_of(parameter->key);
    for (size_t level = std::ranges::mismatch(open, sections).in2 - sections.begin(); level < sections.size();
         ++level) {
      text += std::string(2 * level, ' ') + sections[level] + ":\n";
    }
    open = sections;
    const std::string line = std::string(2 * open.size(), ' ') + parameter->key.substr(parameter->key.rfind('.') + 1) +
                             ": " + value_text(*parameter);
    const std::string unit = parameter->unit.empty() ? "" : " (" + parameter->unit + ')';
    text += commented ? fmt::format("{:38}  # {}{}\n", line, parameter->meaning, unit) : line + '\n';
  }
  return text;
}

}  // namespace warpsim
