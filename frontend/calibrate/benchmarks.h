// The suite's parts. Each declares its figures to a Suite, which measures those that are wanted.
#pragma once

#include "frontend/calibrate/rig.h"
#include "frontend/calibrate/suite.h"

namespace warpsim {

class Suite {
 public:
  Suite(TimedDevice& device, SuiteOptions options, bool names_only)
      : rig_(device), options_(std::move(options)), names_only_(names_only) {}

  Rig& rig() { return rig_; }
  bool is_full() const { return options_.full; }
  u32 jobs() const { return options_.jobs; }
  void add(const std::string& name, const std::string& unit, const std::function<double()>& measure,
           bool extrapolated = false);
  const std::vector<Figure>& figures() const { return figures_; }

 private:
  Rig rig_;
  SuiteOptions options_;
  bool names_only_;
  std::vector<Figure> figures_;
};

// A measurement that several figures share: it is made once, and only if one of them is wanted.
template <class Function>
auto once(Function function) {
  auto value = std::make_shared<std::optional<decltype(function())>>();
  return [function, value] {
    if (!*value) *value = function();
    return **value;
  };
}

void add_pipes(Suite& suite);
void add_control_flow(Suite& suite);
void add_shared_and_l1(Suite& suite);
void add_latencies(Suite& suite);
void add_l2_bandwidth(Suite& suite);
void add_dram_bandwidth(Suite& suite);
void add_atomics(Suite& suite);
void add_dispatch(Suite& suite);
void add_host_calls(Suite& suite);
void add_copies(Suite& suite);
void add_power(Suite& suite);

}  // namespace warpsim
