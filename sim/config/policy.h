// Policies: the parts of the machine that one new file can replace.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/time.h"

namespace warpsim {

// Goes up whenever a change to the installed headers means that plug-ins must be built again.
constexpr unsigned kPluginInterface = 1;

// What a config says: a name, and values for some of that policy's parameters.
struct PolicyChoice {
  std::string name;
  std::map<std::string, double> parameters;
  bool operator==(const PolicyChoice&) const = default;
};

struct PolicyParameter {
  std::string name;
  double default_value = 0;
  double least = 0;
  double most = 0;
  std::string meaning;
  bool whole = true;  // only whole numbers
};

struct PolicyDescription {
  std::string name;
  std::string meaning;
  std::vector<PolicyParameter> parameters;
};

// Counters that policies declare, by name. They reach the report as "policy__KEY.NAME.sum".
using PolicyCounters = std::map<std::string, u64>;

// What a policy's constructor is given.
class PolicySetup {
 public:
  PolicySetup(const PolicyDescription& description, const PolicyChoice& choice, std::string_view key,
              PolicyCounters& counters)
      : description_(description), choice_(choice), key_(key), counters_(counters) {}

  // The config's value, or else the default.
  double parameter(const std::string& name) const;
  // Declares a counter. The reference lasts as long as the policy.
  u64& counter(std::string_view name) const;

 private:
  const PolicyDescription& description_;
  const PolicyChoice& choice_;
  std::string_view key_;
  PolicyCounters& counters_;
};

class Policy {
 public:
  virtual ~Policy() = default;

  // Throws InputError, as the policy has answered with nonsense: "picked a warp that is not ready".
  [[noreturn]] void refuse(const std::string& what_it_did) const;
  // Both must outlive it.
  void set_label(const char* key, const std::string& name) {
    key_ = key;
    name_ = name.c_str();
  }

 private:
  const char* key_ = "";
  const char* name_ = "";
};

// A policy that can ask to be woken at a cycle. Idle hardware does not run, so the call comes when its owner is next
// active at or after that cycle, and before the policy is next consulted.
class Wakeable : public Policy {
 public:
  void wake_if_due(Cycle now) {
    if (alarm_ <= now) [[unlikely]]
      wake_until(now);
  }

 protected:
  void wake_at(Cycle cycle) { alarm_ = cycle; }
  virtual void on_wake(Cycle /*asked_for*/) {}

 private:
  void wake_until(Cycle now);

  Cycle alarm_ = kNever;
};

struct PolicyEntry {
  PolicyDescription description;
  // `shape` points to the interface's Shape.
  std::unique_ptr<Policy> (*make)(const PolicySetup& setup, const void* shape);
};

// The policies of one kind, by name.
std::map<std::string, PolicyEntry>& policies_of_kind(std::string_view kind);

// A policy's file has one of these at namespace scope. The policy derives from an interface that names its `kKind`
// and the `Shape` of the hardware that it serves.
template <class Implementation>
struct RegisterPolicy {
  explicit RegisterPolicy(const PolicyDescription& description) {
    const auto make = [](const PolicySetup& setup, const void* shape) -> std::unique_ptr<Policy> {
      return std::make_unique<Implementation>(setup, *static_cast<const typename Implementation::Shape*>(shape));
    };
    policies_of_kind(Implementation::kKind).insert_or_assign(description.name, PolicyEntry{description, make});
  }
};

// `key` is the config key that made the choice, which has been validated.
template <class Interface>
std::unique_ptr<Interface> make_policy(const PolicyChoice& choice, const char* key,
                                       const typename Interface::Shape& shape, PolicyCounters& counters) {
  const PolicyEntry& entry = policies_of_kind(Interface::kKind).at(choice.name);
  std::unique_ptr<Policy> policy = entry.make({entry.description, choice, key, counters}, &shape);
  policy->set_label(key, entry.description.name);
  return std::unique_ptr<Interface>(static_cast<Interface*>(policy.release()));
}

}  // namespace warpsim
