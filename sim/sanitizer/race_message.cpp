#include "sim/sanitizer/race_message.h"

#include <fmt/core.h>

#include "isa/syntax/readable_name.h"
#include "sim/exec/bad_address.h"

namespace warpsim {

std::string describe_place(const Grid& grid, const Place& place) {
  if (place.region != nullptr)
    return fmt::format("global memory at offset {} of {}", place.address - place.region->address,
                       describe(*place.region));
  if (place.space == ptx::Space::local) return fmt::format("local memory at offset {}", place.address);
  return fmt::format("shared memory at offset {}", static_cast<s64>(place.address) - shared_begin(grid));
}

std::string_view verb_of(const Program& program, const Visit& visit) {
  return program.ops[visit.pc].action == Action::atomic ? "atomic update" : visit.is(Visit::kWrites) ? "write" : "read";
}

std::string describe_visit(const CheckedLaunch& launch, const Visit& visit, u32 byte, Apart apart) {
  const Program& program = launch.program();
  const u32 thread = visit.thread_at(byte);
  std::string who =
      thread == BlockOrder::kCopyThread ? "a copy" : "thread " + describe(unflatten(thread, launch.block));
  if (apart >= Apart::blocks) who += " of block " + describe(unflatten(visit.block - launch.first_block, launch.grid));
  if (apart == Apart::launches)
    who += fmt::format(" of kernel {}{}", readable_name(program.kernel->name), launch.task->made_at());
  return fmt::format("the {} by {} at {}", verb_of(program, visit), who,
                     describe_origin(program, program.ops[visit.pc].origin));
}

std::string_view hint_for_race(const CheckedLaunch& launch, const Visit& earlier, const Visit& now, Apart apart) {
  if (earlier.is(Visit::kStrong) && now.is(Visit::kStrong) && (earlier.is(Visit::kNarrow) || now.is(Visit::kNarrow)))
    return "an atomic of block scope is atomic only within its block: use the one without _block, or the scope .gpu";
  if (earlier.pc == now.pc)
    return "several threads write one place: let only one do so, give each its own, or use an atomic";
  const bool is_one_line = launch.traits->ops[earlier.pc].line == launch.traits->ops[now.pc].line;
  if (apart == Apart::blocks) {
    if (launch.traits->reads_flags && !earlier.is(Visit::kStrong) && !now.is(Visit::kStrong)) {
      return is_one_line
                 ? "if a lock is to guard this, put __threadfence() after it is taken and before it is released; "
                   "otherwise make every access to the place atomic"
                 : "if a flag, a ticket or a lock is to order them, put __threadfence() before it is written "
                   "and after it is read";
    }
    return "no barrier orders blocks: if they update one place, make every access to it atomic; otherwise write to "
           "another buffer, or use two launches";
  }
  if (is_one_line && apart == Apart::lanes) {
    return "if threads update one place, use an atomic; otherwise read into a variable, __syncwarp(), write it, and "
           "__syncwarp() again";
  }
  if (is_one_line) {
    return "if threads update one place, use an atomic; otherwise read into a variable, __syncthreads(), write it, and "
           "__syncthreads() again, outside any branch that some threads skip";
  }
  return apart == Apart::lanes ? "put __syncwarp() between them, where both lanes reach it"
                               : "put __syncthreads() between them, where every thread of the block reaches it";
}

}  // namespace warpsim
