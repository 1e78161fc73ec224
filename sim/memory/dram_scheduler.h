#pragma once

#include <span>

#include "sim/cache/port.h"
#include "sim/cache/request.h"
#include "sim/wakeable.h"

namespace warpsim {

struct DramRequest {
  Cycle arrival = 0;
  LineNumber line = 0;
  u32 miss = 0;  // of a read: who in the slice is waiting
  Requester from;
  u32 row = 0;
  u16 slice = 0;
  u8 bank = 0;
  u8 sectors : 3 = 0;  // how many
  bool is_write : 1 = false;
  bool is_awaited : 1 = false;
  u8 account = 0;
};

class DramChannel;

// One for each channel.
class DramScheduler : public Wakeable {
 public:
  static constexpr std::string_view kKind = "dram_scheduler";
  struct Shape {
    u32 banks;
  };

  // A place in the window, which holds reads alone or writes alone, oldest first, and is not empty.
  virtual size_t pick(std::span<const DramRequest> window, const DramChannel& channel) = 0;
};

}  // namespace warpsim
