#include "frontend/stand_ins/product.h"

#include "frontend/stand_ins/product_parts.h"

namespace warpsim {
namespace product {
namespace {

constexpr u32 kSumThreads = 256;
constexpr u64 kBiasBytes = 512;  // as much as a block reads of it

StandIn::Operand operand_of(const Matrix& matrix, u64 address, u64 batch) {
  const u64 bytes = matrix.lines == 0 ? 0 : (matrix.lines - 1) * matrix.pitch + matrix.line_bytes;
  return {address, (batch - 1) * matrix.batch_pitch + bytes};
}

Choice choose(const Problem& problem) {
  if (std::optional<Choice> choice = choose_warpgroup_kernel(problem)) return *choice;
  if (std::optional<Choice> choice = choose_tensor_memory_kernel(problem)) return *choice;
  if (std::optional<Choice> choice = choose_vector_kernel(problem)) return *choice;
  return choose_tiled_kernel(problem);
}

KernelPlan plan_slice_sum(const Problem& problem, u32 slices, StandIn::Operand workspace, StandIn::Operand d) {
  const SliceSum parameters{.workspace = StandIn::address_of(0),
                            .d = StandIn::address_of(1),
                            .quads = problem.results(slices).batch_pitch / 16,
                            .slices = slices,
                            .slices_at_once = problem.slices_at_once(),
                            .d_is_narrow = problem.d_element_bytes < problem.sum_bytes,
                            .epilogue = problem.whole_epilogue};
  std::swap(workspace.is_read, workspace.is_written);
  d.bytes = std::max<u64>(d.bytes, parameters.quads * (parameters.d_is_narrow != 0 ? 8 : 16));
  return {.module = "matrix_vector",
          .kernel = "add_slices",
          .grid = {static_cast<u32>(ceil_div(parameters.quads, kSumThreads))},
          .block = {kSumThreads},
          .parameters = bytes_of(parameters),
          .operands = {workspace, d}};
}

}  // namespace
}  // namespace product

std::vector<KernelPlan> plan_product(const Product& given, const Config& config) {
  using namespace product;
  const Problem problem(given, config);
  const bool is_swapped = given.d.is_transposed;
  Choice choice = choose(problem);
  const StandIn::Operand d{given.d.address, operand_of(problem.d, 0, given.batch).bytes, given.reads_c, true};
  const StandIn::Operand workspace{kWorkspaceAddress, choice.slices * problem.results(choice.slices).batch_pitch, false,
                                   true};
  choice.plan.operands = {operand_of(is_swapped ? problem.b : problem.a, given.a.address, given.batch),
                          operand_of(is_swapped ? problem.a : problem.b, given.b.address, given.batch),
                          choice.slices == 1 ? d : workspace,
                          {kWorkspaceAddress, kBiasBytes}};
  if (choice.slices == 1) return {std::move(choice.plan)};
  return {std::move(choice.plan), plan_slice_sum(problem, choice.slices, workspace, d)};
}

}  // namespace warpsim
