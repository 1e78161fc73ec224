// Queues stand-ins on a program's streams, where they are ordered, captured and reported as its own kernels are.
#pragma once

#include <span>

#include "frontend/cuda/context.h"
#include "frontend/stand_ins/kernel_plan.h"

namespace warpsim::cuda {

// Not yet queued. The plan fills in its part of `stand_in`.
Operation stand_in_operation(Context& context, const Stream& stream, const KernelPlan& plan, StandIn stand_in);

// `name` is the call or the operator. `compute` gives its values, and goes with the first of the plans.
void launch_stand_ins(Context& context, cudaStream_t stream, const std::string& name, std::span<const KernelPlan> plans,
                      decltype(StandIn::compute) compute, bool computes_in_estimate = false);

}  // namespace warpsim::cuda
