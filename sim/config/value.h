// One parameter's value, from YAML and back.
#pragma once

#include <set>
#include <string>

#include "sim/config/config.h"
#include "support/yaml.h"

namespace warpsim {

// Checks type, unit and range. Naming a policy resets its parameters, unless a map names the one already chosen.
void assign(const Parameter& parameter, const Yaml& value);

// `name` is one of the chosen policy's parameters; `key` is where it was written.
void assign_policy_parameter(const Parameter& policy, const std::string& name, const Yaml& key, const Yaml& value);

// Gives each key that old files lack the value that stands for its absence, unless the file is known to have it. Do
// this before reading the file.
void assign_values_of_old_files(const Schema& schema, const std::set<std::string>& given = {});

// Every parameter of the chosen policy, defaults included.
std::map<std::string, double> policy_parameters(const Parameter& policy);

// One line that `assign` reads back exactly.
std::string value_text(const Parameter& parameter);

bool have_same_values(Config a, Config b);

// A whole config file, with each key's unit and meaning as a comment if `commented`.
std::string config_text(Config config, bool commented = true);

}  // namespace warpsim
