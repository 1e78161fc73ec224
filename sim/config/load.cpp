#include "sim/config/load.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <set>

#include "sim/config/consistency.h"
#include "sim/config/dependents.h"
#include "sim/config/value.h"
#include "support/text_file.h"

namespace warpsim {
namespace {

constexpr size_t kMaxExtendsDepth = 32;
constexpr std::string_view kBuiltinFolder = "<built in>/";

struct Setting {
  std::string key;  // dotted
  Yaml where;
  Yaml value;
};

struct ConfigFile {
  std::string identity;
  Yaml root;
};

bool is_builtin(const Yaml& node) { return node.file().starts_with(kBuiltinFolder); }

// `beside` is the file that names it, if any.
ConfigFile open_config(const std::string& name_or_path, const std::string& beside) {
  if (const BuiltinConfig* builtin = find_builtin_config(name_or_path)) {
    const std::string name = fmt::format("{}{}.yaml", kBuiltinFolder, builtin->name);
    return {name, unflatten_yaml(name, builtin->parsed)};
  }
  const std::string path = path_beside(beside, name_or_path);
  std::error_code missing;
  const std::string identity = std::filesystem::canonical(path, missing);
  if (missing && name_or_path.find_first_of("./\\") == std::string::npos) {
    throw InputError(fmt::format("unknown GPU '{}'", name_or_path), suggest(name_or_path, builtin_config_names()));
  }
  return {missing ? path : identity, read_yaml_file(path)};
}

class Loader {
 public:
  explicit Loader(Config& config) : config_(config) {
    describe(schema_, config);
    for (const Parameter& parameter : schema_.parameters()) parameters_.emplace(parameter.key, &parameter);
  }

  void load(const ConfigFile& file) {
    apply_file(file);
    const auto name = origins_.find("name");
    if (name == origins_.end() || name->second.file() != file.root.file()) {
      config_.name = std::filesystem::path(file.root.file()).stem();
      origins_.emplace("name", file.root);
    }
    std::vector<std::string> missing;
    for (const Parameter& parameter : schema_.parameters()) {
      if (!origins_.contains(parameter.key) && parameter.value_in_old_files.empty()) missing.push_back(parameter.key);
    }
    if (missing.empty()) return;
    throw file.root.error(missing.size() == 1
                              ? fmt::format("'{}' is missing", missing[0])
                              : fmt::format("'{}' and {} more keys are missing", missing[0], missing.size() - 1),
                          "to change only some values, start the file with 'extends: h100'");
  }

  void apply_overrides(std::span<const std::string> overrides) {
    std::vector<Setting> settings;
    for (const std::string& text : overrides) {
      const size_t equals = text.find('=');
      if (equals == std::string::npos) {
        throw InputError(fmt::format("'{}' is not KEY=VALUE", text), "for example, --set l2.size=25MiB");
      }
      const Yaml value = parse_yaml_argument(text.substr(equals + 1), text);
      flatten({std::string(trimmed(std::string_view(text).substr(0, equals))), value, value}, settings);
    }
    ++layer_;
    apply(std::move(settings));
  }

  void check_consistency() {
    const auto problems = reconcile(config_, [this](const std::string& key) { return layers_[key]; });
    if (problems.empty()) return;
    const auto& [key, cause] = problems.front();
    const auto origin = origins_.find(key);
    const std::string message = cause.find(key) == std::string::npos ? key + ": " + cause : cause;
    if (origin == origins_.end() || is_builtin(origin->second)) throw InputError(message);
    throw origin->second.error(origin->second.file().empty() ? cause : message);
  }

  const std::vector<std::string>& chain() const { return chain_; }

 private:
  void apply_file(const ConfigFile& file) {
    file.root.check_format();
    chain_.push_back(file.identity);
    if (const auto extends = file.root.find("extends")) {
      const ConfigFile base = extends->locating([&] { return open_config(extends->text(), file.root.file()); });
      if (std::ranges::find(chain_, base.identity) != chain_.end()) {
        throw extends->error(fmt::format("'extends' goes in a cycle: it leads back to {}", base.root.file()));
      }
      if (chain_.size() >= kMaxExtendsDepth) {
        throw extends->error(fmt::format("'extends' goes deeper than the limit of {} files", kMaxExtendsDepth));
      }
      apply_file(base);
      // Built-in GPUs extend one another, but to a user each is one whole.
      if (!is_builtin(file.root)) ++layer_;
    }
    std::vector<Setting> settings;
    for (const YamlEntry& entry : file.root.entries()) {
      if (entry.name() == "format" || entry.name() == "extends" || entry.is_extension()) continue;
      flatten({entry.name(), entry.key, entry.value}, settings);
    }
    std::set<std::string> seen;
    for (const Setting& setting : settings) {
      if (!seen.insert(setting.key).second) throw setting.where.error(fmt::format("duplicate key '{}'", setting.key));
    }
    if (!file.root.find("extends")) assign_values_of_old_files(schema_, seen);
    apply(std::move(settings));
  }

  // The policy that "l1.prefetcher.degree" belongs to, or null.
  const Parameter* policy_above(const std::string& key) const {
    const auto found = parameters_.find(key.substr(0, key.rfind('.')));
    return found != parameters_.end() && !found->second->policy_kind.empty() ? found->second : nullptr;
  }

  // Keys may be nested, dotted, or both.
  void flatten(Setting setting, std::vector<Setting>& settings) const {
    const std::string prefix = setting.key + '.';
    const auto next = parameters_.lower_bound(prefix);
    if (parameters_.contains(setting.key)) {
      settings.push_back(std::move(setting));
    } else if (const Parameter* policy = policy_above(setting.key)) {
      if (setting.key == policy->key + ".name") setting.key = policy->key;
      settings.push_back(std::move(setting));
    } else if (next == parameters_.end() || !next->first.starts_with(prefix)) {
      throw setting.where.error(fmt::format("unknown config key '{}'", setting.key), suggest_key(setting.key));
    } else if (setting.value.is_map() || setting.value.is_null()) {
      for (const YamlEntry& entry : setting.value.entries()) {
        flatten({prefix + entry.name(), entry.key, entry.value}, settings);
      }
    } else {
      throw setting.value.error(fmt::format("'{}' is a group of keys, such as {}", setting.key, next->first));
    }
  }

  std::string suggest_key(const std::string& written) const {
    std::vector<std::string> known{"extends", "format"}, same_ending;
    for (const auto& [key, parameter] : parameters_) {
      known.push_back(key);
      known.push_back(key.substr(0, key.rfind('.')));
      if (key.ends_with('.' + written)) same_ending.push_back(key);
    }
    const std::string hint = same_ending.empty() ? did_you_mean(written, known) : suggest({}, same_ending);
    return hint.empty() ? "'warpsim gpus h100' prints every key" : hint;
  }

  void apply(std::vector<Setting> settings) {
    const Config before = config_;
    // A policy is chosen before its parameters are set, in whatever order they were written.
    std::ranges::stable_partition(settings, [&](const Setting& setting) { return parameters_.contains(setting.key); });
    for (const auto& [key, where, value] : settings) {
      if (const auto parameter = parameters_.find(key); parameter != parameters_.end()) {
        assign(*parameter->second, value);
        origins_.insert_or_assign(key, value);
        layers_[key] = layer_;
      } else {
        assign_policy_parameter(*policy_above(key), key.substr(key.rfind('.') + 1), where, value);
      }
    }
    if (layer_ == 0) return fit_to_sm_count(config_.layout);
    follow_changes(config_, before, [this](const std::string& key) { return layers_[key] == layer_; });
  }

  Config& config_;
  Schema schema_;
  std::map<std::string, const Parameter*> parameters_;
  std::map<std::string, Yaml> origins_;   // where each key was last set
  std::map<std::string, size_t> layers_;  // and in which layer, as LayerOfKey counts them
  size_t layer_ = 0;
  std::vector<std::string> chain_;  // of files that extend one another
};

}  // namespace

Config load_config(const std::string& name_or_path, std::span<const std::string> overrides) {
  const auto load = [&] {
    Config config;
    Loader loader(config);
    loader.load(open_config(name_or_path, {}));
    loader.apply_overrides(overrides);
    loader.check_consistency();
    return config;
  };
  const BuiltinConfig* builtin = find_builtin_config(name_or_path);
  if (builtin == nullptr || !overrides.empty()) return load();
  // Every report compares its config with the built-in one, and loading is a good part of a short run.
  static std::mutex mutex;
  static std::map<const BuiltinConfig*, Config> loaded;
  const std::scoped_lock lock(mutex);
  if (!loaded.contains(builtin)) loaded.emplace(builtin, load());
  return loaded.at(builtin);
}

Config with_overrides(Config config, std::span<const std::string> overrides) {
  Loader loader(config);
  loader.apply_overrides(overrides);
  loader.check_consistency();
  return config;
}

std::vector<std::string> config_files(const std::string& name_or_path) {
  std::error_code ignored;
  // A pipe can be read only once, and is not a file that could be replaced.
  if (find_builtin_config(name_or_path) != nullptr || std::filesystem::is_fifo(name_or_path, ignored)) return {};
  Config config;
  Loader loader(config);
  loader.load(open_config(name_or_path, {}));
  std::vector<std::string> files = loader.chain();
  std::erase_if(files, [](const std::string& file) { return file.starts_with(kBuiltinFolder); });
  return files;
}

std::vector<std::string> builtin_config_names() {
  std::vector<std::string> names;
  for (const BuiltinConfig& builtin : builtin_configs()) names.emplace_back(builtin.name);
  return names;
}

const BuiltinConfig* find_builtin_config(std::string_view name) {
  const auto simplified = [](std::string_view text) {
    std::string simple = lower_case(text);
    std::erase_if(simple, [](char c) { return c == ' ' || c == '-' || c == '_'; });
    return simple;
  };
  for (const BuiltinConfig& builtin : builtin_configs()) {
    if (simplified(builtin.name) == simplified(name)) return &builtin;
  }
  return nullptr;
}

}  // namespace warpsim
