#include "frontend/stand_ins/vector_pass.h"

#include <algorithm>
#include <cstddef>
#include <limits>

#include "frontend/stand_ins/kernels/vector_pass_arguments.h"

namespace warpsim {
namespace {

// Vectors of different types are all moved by the narrowest one's element, which touches the same sectors.
u32 narrowest_element(const VectorPass& pass) {
  u32 bytes = ~0U;
  for (const auto* vectors : {&pass.inputs, &pass.outputs}) {
    for (const VectorPass::Vector& vector : *vectors) bytes = std::min(bytes, vector.element_bytes);
  }
  return bytes;
}

KernelPlan plan_one_pass(const VectorPass& pass, u32 blocks) {
  const u32 word = narrowest_element(pass);
  KernelPlan plan{.module = "vector_pass",
                  .kernel = "vector_pass_" + std::to_string(word),
                  .grid = {blocks},
                  .block = {VectorPassArguments::kThreads}};
  const auto add = [&](const VectorPass::Vector& vector, bool is_written) -> VectorPassArguments::Vector {
    const u64 step_bytes = vector.step * vector.element_bytes,
              bytes = (pass.length - 1) * step_bytes + vector.element_bytes;
    auto operand = std::ranges::find_if(plan.operands, [&](const StandIn::Operand& known) {
      return known.address == vector.address && known.bytes == bytes;
    });
    if (operand == plan.operands.end()) operand = plan.operands.insert(operand, {vector.address, bytes, !is_written});
    operand->is_written = is_written;
    return {StandIn::address_of(operand - plan.operands.begin()) + vector.address % 256 / word * word, step_bytes};
  };

  const u64 rounds = ceil_div(pass.length, u64{blocks} * VectorPassArguments::kThreads);
  VectorPassArguments arguments{.length = pass.length,
                                .rounds = static_cast<u32>(std::min<u64>(rounds, std::numeric_limits<u32>::max()))};
  for (size_t i = 0; i < pass.inputs.size(); ++i) arguments.inputs[i] = add(pass.inputs[i], false);
  for (size_t i = 0; i < pass.outputs.size(); ++i) arguments.outputs[i] = add(pass.outputs[i], true);
  if (pass.outputs.empty()) {
    arguments.sums = StandIn::address_of(plan.operands.size());
    plan.operands.push_back({kWorkspaceAddress, u64{blocks} * word, false, true});
  }
  const auto* bytes = reinterpret_cast<const u8*>(&arguments);
  plan.parameters.assign(bytes, bytes + sizeof arguments);
  plan.loops = {{.parameter_offset = offsetof(VectorPassArguments, rounds), .stride = 4, .least = 2}};
  return plan;
}

}  // namespace

// The grid is one wave at most. A reduction ends with one block, which sums the sums of the others.
std::vector<KernelPlan> plan_vector_pass(const VectorPass& pass, const Config& config) {
  const u64 wave = u64{config.layout.sm_count()} * std::max(config.sm.max_threads / VectorPassArguments::kThreads, 1U);
  const auto blocks = static_cast<u32>(std::min(ceil_div(pass.length, VectorPassArguments::kThreads), wave));
  std::vector plans{plan_one_pass(pass, blocks)};
  if (pass.outputs.empty()) plans.push_back(plan_one_pass({blocks, {{kWorkspaceAddress, narrowest_element(pass)}}}, 1));
  return plans;
}

}  // namespace warpsim
