// What --sanitize finds.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "support/types.h"

namespace warpsim {

enum class BugKind : u8 {
  race,
  same_value_race,
  copy_not_awaited,
  uninitialised_value,
  array_overrun,
  lane_outside_mask,
  divergent_barrier,
  stream_race,
  host_race,
  device_pointer_on_host,
  unchecked_error,
  leak,
};

constexpr auto kBugKindNames = std::to_array<std::string_view>(
    {"race", "same_value_race", "copy_not_awaited", "uninitialised_value", "array_overrun", "lane_outside_mask",
     "divergent_barrier", "stream_race", "host_race", "device_pointer_on_host", "unchecked_error", "leak"});

struct Bug {
  BugKind kind = BugKind::race;
  std::string message;  // whole, as a KernelFault's is
  bool is_error = true;
  bool is_in_launch = false;  // whose fault or warnings then tell of it too
};

}  // namespace warpsim
