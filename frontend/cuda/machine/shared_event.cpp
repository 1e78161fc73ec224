#include "frontend/cuda/machine/shared_event.h"

#include "frontend/cuda/machine/shared_memory.h"

namespace warpsim::cuda {

std::shared_ptr<SharedEvent> SharedEvent::create(Meetings& meetings) {
  const SharedName name = meetings.link().new_name();
  return std::make_shared<SharedEvent>(
      meetings, name, create_shared_memory(meetings.link().path_of(name), std::vector<u8>(sizeof(Shared))));
}

std::shared_ptr<SharedEvent> SharedEvent::open(Meetings& meetings, SharedName name) {
  const std::shared_ptr<u8> pages = open_shared_memory(meetings.link().path_of(name), sizeof(Shared));
  return pages ? std::make_shared<SharedEvent>(meetings, name, pages) : nullptr;
}

Sequel SharedEvent::record() {
  const u64 number = ++shared_->records;
  record_at(number).process = meetings_.link().own();
  return [self = shared_from_this(), number](double now_ns) -> Fence {
    Record& record = self->record_at(number);
    record.ns = self->meetings_.start_ns() + now_ns;
    record.done = std::max(record.done.load(), number);
    self->meetings_.link().note_post();
    return nullptr;
  };
}

bool SharedEvent::is_others() const {
  const u64 number = shared_->records;
  return number != 0 && record_at(number).process != meetings_.link().own();
}

std::optional<HostCall> SharedEvent::wait_for_other_process() {
  if (!is_others()) return std::nullopt;
  const auto begin = [self = shared_from_this(), number = shared_->records.load()](u32 stream) {
    const auto look = [self, number, stream]() -> std::vector<Absentee> {
      const Record& record = self->record_at(number);
      if (!self->is_done(number)) return {{"the process that recorded it", record.process.load()}};
      self->meetings_.driver().resume(stream, record.ns - self->meetings_.start_ns());
      return {};
    };
    self->meetings_.add({"a wait for an interprocess event", look});
    return false;
  };
  return HostCall{begin, false};
}

}  // namespace warpsim::cuda
