// Follows values that were read from memory which nothing had written. Correct code often reads such memory and throws
// the value away, as in the last tile of a sort, so only a use is a bug.
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>

#include "sim/exec/addressing.h"

namespace warpsim {

// The read that a value came from.
struct UnwrittenRead {
  const Op* op = nullptr;
  u32 bytes = 0;
  LaneMask lanes = 0;
  std::array<Place, kWarpSize> places;
};

struct UndefinedUse {
  std::shared_ptr<const UnwrittenRead> read;
  u32 lane = 0;
  std::string_view how;  // "decides a branch"
};

// Of one warp.
class UndefinedValues {
 public:
  bool empty() const { return registers_.empty(); }
  void mark(const Executor& executor, const Op& op, u32 result, LaneMask lanes,
            std::shared_ptr<const UnwrittenRead> read);

  // Before the op runs: passes them on to its results, or finds that it uses one.
  std::optional<UndefinedUse> follow(const Executor& executor, const Op& op, LaneMask lanes);
  // The lanes in which the store that was last followed has nothing but such values.
  LaneMask stored_lanes() const { return stored_.lanes; }
  std::optional<UndefinedUse> use_of_stored(LaneMask lanes) const { return use(stored_, lanes, "is stored"); }

 private:
  struct Mark {
    LaneMask lanes = 0;
    std::shared_ptr<const UnwrittenRead> read;

    void add(const Mark& other, LaneMask where = kAllLanes);
  };

  static std::optional<UndefinedUse> use(const Mark& mark, LaneMask lanes, std::string_view how);
  Mark of(const Executor& executor, Slot slot, bool is_flag) const;
  Mark of_input(const Executor& executor, const Op& op, u32 input) const;
  Mark of_inputs(const Executor& executor, const Op& op, u32 first, u32 end, bool needs_all = false) const;
  Mark computed(const Executor& executor, const Op& op, LaneMask active) const;
  Mark shuffled(const Executor& executor, const Op& op, LaneMask active) const;
  void set(const Executor& executor, const Op& op, u32 result, LaneMask active, const Mark& mark);

  std::unordered_map<u64, Mark> registers_;  // only those that have one
  Mark stored_;
};

}  // namespace warpsim
