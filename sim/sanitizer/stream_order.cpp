#include "sim/sanitizer/stream_order.h"

#include <fmt/core.h>

namespace warpsim {

std::string Task::made_at() const {
  const std::string where = site ? site() : "";
  return where.empty() ? "" : fmt::format(", made at {},", where);
}

bool TransferSide::overlaps(u64 at, u64 bytes) const {
  if (at >= address + span || at + bytes <= address) return false;
  if (at <= address || row_pitch <= row_bytes) return true;
  const u64 column = (at - address) % row_pitch;
  return column < row_bytes || column + bytes > row_pitch;
}

bool TransferSide::overlaps(const TransferSide& other) const {
  if (other.row_pitch <= other.row_bytes) return overlaps(other.address, other.span);
  if (!overlaps(other.address, other.span)) return false;
  for (u64 row = 0; row < other.span; row += other.row_pitch) {
    if (overlaps(other.address + row, other.row_bytes)) return true;
  }
  return false;
}

std::string TransferSide::describe() const {
  return fmt::format("the {}{} that {} it", name, task->made_at(), writes ? "writes" : "reads");
}

std::shared_ptr<const Task> StreamOrder::add(u32 stream, const std::vector<const Task*>& before, HostCallSite site) {
  Task task{stream, ++tasks_, host_, std::move(site)};
  for (const Task* earlier : before) {
    if (earlier != nullptr) task.after.join(earlier->after);
  }
  task.after.advance(stream, task.number);
  return std::make_shared<const Task>(std::move(task));
}

}  // namespace warpsim
