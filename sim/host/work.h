// What a stream can be asked to do.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <variant>

#include "sim/exec/launch.h"
#include "support/diagnostic.h"

namespace warpsim {

// A request that the driver refuses.
class DriverError : public InputError {
 public:
  enum class Kind : u8 {
    invalid_value,
    out_of_memory,
    not_found,
    launch_shape,
    launch_resources,
    launch_cluster,
    launch_cooperative,
  };
  DriverError(Kind kind, std::string_view cause, std::string_view hint = {}) : InputError(cause, hint), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

// One side of a copy. Addresses are unified: one that lies in no region is the host's pageable memory.
struct Pitched {
  u64 address = 0;
  u64 row_pitch = 0;
  u64 slice_pitch = 0;
};

struct Extent {
  u64 row_bytes = 0;
  u64 rows = 1;
  u64 slices = 1;
  u64 bytes() const { return row_bytes * rows * slices; }
};

struct Copy {
  Pitched to;
  Pitched from;
  Extent extent;
  bool only_takes_time = false;  // nothing will use the bytes, so the host is spared storing them
};

struct Memset {
  Pitched to;
  Extent extent;
  u32 value = 0;
  u32 value_bytes = 1;  // 1, 2 or 4
};

// Moves managed memory ahead of its use.
struct Prefetch {
  u64 address = 0;
  u64 bytes = 0;
  std::optional<u32> device = 0;  // none for the host
};

// Runs on the host when the stream reaches it.
struct HostCall {
  // False if the host is not done yet: the stream then waits for Driver::resume.
  std::function<bool(u32 stream)> function;
  bool wakes_host = true;  // false for the driver's own book-keeping, which takes no time
};

// Does nothing but complete. An event's marker also writes a timestamp.
struct Marker {
  bool timestamp = false;
};

using Work = std::variant<Marker, Launch, Copy, Memset, Prefetch, HostCall>;

constexpr double kNeverNs = std::numeric_limits<double>::infinity();

// Each command releases one when it completes. Events, waits and the default stream's rules are all made of them.
struct Semaphore {
  double released_ns = kNeverNs;
  std::shared_ptr<const Task> task;  // under the sanitizer
  bool released() const { return released_ns != kNeverNs; }
};
using Fence = std::shared_ptr<const Semaphore>;  // null is a fence that has been passed

// Keeps a command from completing while work that it has spawned goes on. It is asked when the command's own work has
// ended, and again whenever the fence that it last gave is released, until it gives none.
using Sequel = std::function<Fence(double now_ns)>;

}  // namespace warpsim
