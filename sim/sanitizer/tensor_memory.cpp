// The checks of tensor memory, a column at a time.
#include <fmt/core.h>

#include "sim/sanitizer/sanitizer.h"

namespace warpsim {

void Sanitizer::on_tensor_memory(Executor& executor, const Op& op, u32 lane, const TensorAccess& access) {
  CheckedBlock& block = CheckedBlock::of(*access.block);
  Findings& findings = block.launch->findings;
  const Program& program = executor.grid().program;
  const u32 line = line_of(executor.block(), op);
  const u64 work = op.action == Action::tensor_work ? ++tensor_work_ : 0;
  block.columns.resize(TensorMemory::kColumns);
  for (u32 index = access.first_column; index < access.first_column + access.columns; ++index) {
    CheckedColumn& column = block.columns[index];
    if (op.action == Action::tensor_allocate) column = {};
    // The tensor cores keep their own work in order.
    if (op.action == Action::tensor_move && column.last_work > block.tensor_work_seen &&
        findings.wants({BugKind::copy_not_awaited, line})) {
      findings.add(
          {BugKind::copy_not_awaited, line}, {executor.warp(), op, lane},
          fmt::format("race on column {} of tensor memory: nothing has waited for the asynchronous write at {}", index,
                      describe_origin(program, program.ops[column.writer_pc].origin)),
          "follow it with tcgen05.commit, and wait on that mbarrier first");
    }
    if (access.reads && (column.written & access.quarters) == 0 &&
        findings.wants({BugKind::uninitialised_value, line})) {
      findings.add({BugKind::uninitialised_value, line}, {executor.warp(), op, lane},
                   fmt::format("read of uninitialised tensor memory, column {}", index),
                   access.writes ? "give the first product a false enable-input-d, or store zeros first" : "");
    }
    if (access.writes)
      column = {std::max(work, column.last_work), work != 0 ? pc_of(executor, op) : column.writer_pc,
                column.written | access.quarters};
  }
}

void Sanitizer::on_tensor_commit(Executor& executor, u32 lane, const Completion& mbarrier) {
  CheckedBlock::of(*mbarrier.block).mbarriers[mbarrier.address].tensor_work = tensor_work_;
  on_mbarrier_arrival(executor, 1U << lane, mbarrier);
}

}  // namespace warpsim
