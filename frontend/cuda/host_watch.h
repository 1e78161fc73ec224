// The sanitizer's watch on the host's own loads and stores. Between the program's calls, it protects the pages of
// pinned and managed memory that the device uses in work which the host has not waited for. A touch of one then raises
// a signal.
#pragma once

#include <optional>
#include <set>

#include "sim/host/driver.h"

namespace warpsim::cuda {

struct HostFault {
  u64 address = 0;
  bool is_write = false;
  const void* instruction = nullptr;
  std::vector<u64> registers;  // the processor names no address if it is beyond the host's own
};

class HostWatch {
 public:
  // `handle` hears of each segmentation fault, and returns whether the program can go on.
  static void catch_faults(bool (*handle)(const HostFault&));

  // The simulator touches these pages too, so they are open while any call is under way.
  void begin_call();
  // `is_registered` says whether a region is the program's own memory, whose first and last pages hold other things.
  // It is empty if the program has no memory that both sides can reach.
  void end_call(Driver& driver, const std::function<bool(const Region&)>& is_registered);

  // Within a call. Whether the fault was this watch's doing, so that the access will work if it is tried again.
  bool excuse(const Driver& driver, const HostFault& fault);
  // Nothing if that instruction has had one already.
  std::optional<Bug> new_bug_of(const Driver& driver, const HostFault& fault);

 private:
  u32 calls_ = 0;
  std::vector<std::pair<u64, u64>> protected_;  // from and to
  std::set<u64> excused_pages_;
  std::set<const void*> racing_instructions_;
  u64 last_fault_ = 0;
};

}  // namespace warpsim::cuda
