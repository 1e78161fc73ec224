// The order among launches, copies and the host: that of a stream, of events, and of the host's waits.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "sim/sanitizer/clock.h"

namespace warpsim {

// Where the program made a call, as "app.cu:12". It is worked out only if a message needs it.
using HostCallSite = std::function<std::string()>;

// A command of a stream.
struct Task {
  u32 stream = 0;
  u32 number = 0;     // among all tasks, from 1
  VectorClock after;  // by stream; it includes this one
  HostCallSite site;

  bool is_known_to(const VectorClock& clock) const { return number <= clock.time_of(stream); }
  bool is_ordered_with(const Task& other) const { return is_known_to(other.after) || other.is_known_to(after); }
  // ", made at app.cu:12," or nothing.
  std::string made_at() const;
};

// One side of a copy, or a memset.
struct TransferSide {
  std::shared_ptr<const Task> task;
  u64 address = 0;
  u64 span = 0;
  u64 row_bytes = 0;
  u64 row_pitch = 0;
  bool writes = false;
  std::string_view name;  // "copy" or "memset"

  bool overlaps(u64 at, u64 bytes) const;
  bool overlaps(const TransferSide& other) const;
  // "the copy, made at app.cu:12, that writes it"
  std::string describe() const;
};

class StreamOrder {
 public:
  // `before` are the tasks that it waits for, of which some may be null.
  std::shared_ptr<const Task> add(u32 stream, const std::vector<const Task*>& before, HostCallSite site);
  void note_host_saw(const Task& task) { host_.join(task.after); }
  bool host_has_seen(const Task& task) const { return task.is_known_to(host_); }

  // Of launches, from their submission to their end.
  void note_unfinished(const Task& task) { host_at_unfinished_[task.number] = host_; }
  void note_finished(const Task& task) { host_at_unfinished_.erase(task.number); }
  // Whether all that can still run comes after it.
  bool is_settled(const Task& task) const {
    return task.is_known_to(host_at_unfinished_.empty() ? host_ : host_at_unfinished_.begin()->second);
  }

 private:
  u32 tasks_ = 0;
  VectorClock host_;
  std::map<u32, VectorClock> host_at_unfinished_;
};

}  // namespace warpsim
