// The values of a reduction. Ranks are taken in order, and each step is rounded to the elements' type.
#pragma once

#include <span>

#include "frontend/cuda/nccl/types.h"

namespace warpsim::nccl {

struct Contribution {
  const u8* elements = nullptr;
  u64 scale = 0;  // for a scaled sum, the bits of one element
};

void reduce(Type type, Operator op, std::span<const Contribution> ranks, u64 count, u8* to);

}  // namespace warpsim::nccl
