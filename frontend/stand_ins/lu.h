// Shapes the kernel that stands in for the LU factorisation of a batch of small matrices.
#pragma once

#include "frontend/stand_ins/kernel_plan.h"

namespace warpsim {

// The matrices are square, and are timed as if packed from the address on. No count may be 0.
struct LuBatch {
  u64 address = 0;
  u32 element_bytes = 0;
  u32 side = 0;
  u32 count = 0;
};

KernelPlan plan_lu(const LuBatch& batch);

}  // namespace warpsim
