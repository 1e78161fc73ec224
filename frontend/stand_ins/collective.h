// Plans the kernel of a collective, or of a group of sends and receives.
#pragma once

#include "frontend/stand_ins/kernel_plan.h"
#include "frontend/stand_ins/kernels/collective.h"
#include "sim/config/config.h"

namespace warpsim {

struct Collective {
  CollectivePattern pattern = CollectivePattern::all_reduce;
  u32 ranks = 1;  // of an exchange: its peers
  u64 bytes = 0;  // of the larger buffer; of an exchange, all that it sends or all that it receives
  StandIn::Operand input, output;
  u32 most_blocks = ~0U;
};

KernelPlan plan_collective(const Config& config, const Collective& collective);

}  // namespace warpsim
