// Shapes the kernels that stand in for level 1 of BLAS: one pass over a few vectors of the same length.
#pragma once

#include "frontend/stand_ins/kernel_plan.h"
#include "sim/config/config.h"

namespace warpsim {

struct VectorPass {
  struct Vector {
    u64 address = 0;
    u32 element_bytes = 0;
    u64 step = 1;  // in elements
  };

  u64 length = 0;
  std::vector<Vector> inputs;   // two at most, as are the outputs
  std::vector<Vector> outputs;  // with none, the inputs are reduced to one number
};

// One launch or two, to be run in order. The length must not be 0.
std::vector<KernelPlan> plan_vector_pass(const VectorPass& pass, const Config& config);

}  // namespace warpsim
