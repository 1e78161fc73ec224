#pragma once

#include <span>

#include "sim/config/policy.h"
#include "sim/memory/dram_channel.h"

namespace warpsim {

// One for each channel.
class DramScheduler : public Wakeable {
 public:
  static constexpr std::string_view kKind = "dram_scheduler";
  struct Shape {
    u32 banks;
    u32 channel = 0;
  };

  // A place in the window, which holds reads alone or writes alone, oldest first, and is not empty.
  virtual size_t pick(std::span<const DramRequest> window, const DramChannel& channel) = 0;
};

}  // namespace warpsim
