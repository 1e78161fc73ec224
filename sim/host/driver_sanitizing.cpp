// What the driver tells the sanitizer: which commands follow which, and what the host has waited for.
#include "sim/host/driver.h"
#include "sim/sanitizer/sanitizer.h"

namespace warpsim {

void Driver::tell_sanitizer(u32 stream, StreamCommand& command) {
  Sanitizer& sanitizer = *system_.sanitizer();
  std::vector<const Task*> before;
  if (const Fence& tail = streams_.at(stream).tail) before.push_back(tail->task.get());
  for (const Fence& fence : command.waits) before.push_back(fence->task.get());
  const bool is_named = driver_options_.call_site && !std::holds_alternative<Marker>(command.work);
  const auto task = command.done->task =
      sanitizer.streams.add(stream, before, is_named ? driver_options_.call_site() : nullptr);

  const auto add_side = [&](const Pitched& side, const Extent& extent, bool writes) {
    sanitizer.add_transfer({task, side.address, span_of(side, extent), extent.row_bytes,
                            extent.rows * extent.slices > 1 ? side.row_pitch : 0, writes,
                            std::holds_alternative<Copy>(command.work) ? "copy" : "memset"});
  };
  if (auto* launch = std::get_if<Launch>(&command.work)) {
    launch->task = task;
    sanitizer.streams.note_unfinished(*task);
  } else if (const auto* copy = std::get_if<Copy>(&command.work)) {
    add_side(copy->from, copy->extent, false);
    add_side(copy->to, copy->extent, true);
  } else if (const auto* fill = std::get_if<Memset>(&command.work)) {
    add_side(fill->to, fill->extent, true);
  } else if (auto* call = std::get_if<HostCall>(&command.work); call != nullptr && call->wakes_host) {
    // A callback may tell the program's other threads anything that it knows.
    call->function = [&sanitizer, task, function = std::move(call->function)](u32 own_stream) {
      sanitizer.streams.note_host_saw(*task);
      return function(own_stream);
    };
  }
}

void Driver::note_seen(const Fence& fence) const {
  if (fence != nullptr && fence->task != nullptr && fence->released())
    system_.sanitizer()->streams.note_host_saw(*fence->task);
}

}  // namespace warpsim
