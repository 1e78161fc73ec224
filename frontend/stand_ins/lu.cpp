#include "frontend/stand_ins/lu.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>

#include "frontend/stand_ins/kernels/lu_arguments.h"

namespace warpsim {

// Approximation: every step updates a square of the mean area, a third of the matrix, so that time is even in steps.
KernelPlan plan_lu(const LuBatch& batch) {
  const u32 team = std::min(std::bit_ceil(batch.side), LuArguments::kThreads);
  const auto part = static_cast<u32>(std::ceil(batch.side * std::numbers::inv_sqrt3));
  const LuArguments arguments{StandIn::address_of(0), batch.count, batch.side, team, batch.side, part, part};
  const auto* bytes = reinterpret_cast<const u8*>(&arguments);
  return {.module = "lu",
          .kernel = "lu_" + std::to_string(batch.element_bytes),
          .grid = {static_cast<u32>(ceil_div(u64{batch.count} * team, LuArguments::kThreads))},
          .block = {LuArguments::kThreads},
          .parameters = {bytes, bytes + sizeof arguments},
          .operands = {{batch.address, u64{batch.side} * batch.side * batch.count * batch.element_bytes, true, true}},
          .loops = {{.parameter_offset = offsetof(LuArguments, steps), .stride = 2, .least = 2},
                    {.parameter_offset = offsetof(LuArguments, columns), .stride = 8, .least = 8}}};
}

}  // namespace warpsim
