// Floating-point work against DRAM traffic.
#pragma once

#include "frontend/report/finding.h"
#include "sim/metrics/metrics.h"

namespace warpsim {

// A multiply-add counts as two. Tensor work is counted as its equal in f16.
class FlopCounts {
 public:
  void add(std::string_view opcode, double lanes);
  void add(const MachineInstruction& instruction, double executed, double lanes);
  void add_tensor(double multiply_adds) { tensor_ += 2 * multiply_adds; }
  Metrics metrics() const;

 private:
  double fp32_ = 0, fp64_ = 0, fp16_ = 0, tensor_ = 0;
};

// Nothing for a launch with no floating-point work.
std::optional<Roofline> place_on_roofline(const Config& config, const Metrics& metrics);

}  // namespace warpsim
