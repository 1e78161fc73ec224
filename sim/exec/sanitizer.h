// Finds races on a block's shared memory, and reads of bytes that nothing wrote. Each warp has a vector clock, which
// barriers, mbarriers and atomics pass on; lanes of one warp are ordered only by *.sync operations.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "sim/exec/fault.h"
#include "sim/observer.h"

namespace warpsim {

class SharedSanitizer {
 public:
  struct Visit {
    u32 thread = 0;
    u32 origin = 0;
    AccessKind kind = AccessKind::load;
    bool synchronises = false;  // an atomic, acquire or release, which cannot race with another such
  };
  struct Finding {
    std::optional<Visit> rival;  // none: the bytes are uninitialised
  };

  SharedSanitizer(u32 warps, size_t bytes);

  // `offset` counts from the block's first byte. A store that leaves the bytes as they are races with nothing.
  std::optional<Finding> access(const Visit& visit, size_t offset, size_t bytes, bool unchanged);
  // Another block wrote them. Races between blocks are not looked for.
  void mark_written(size_t offset, size_t bytes);

  void synchronise_lanes(u32 warp, LaneMask lanes);
  // `object` is a barrier's number or an address.
  void release(u32 warp, u64 object);
  void acquire(u32 warp, u64 object);
  // A warp that has exited counts as arriving at every later barrier.
  void release_on_exit(u32 warp);

  // The first read of unwritten bytes is held back until the block ends or faults: if a write turns out to race with
  // it, that is the better diagnosis.
  std::optional<KernelFault> held_back;

 private:
  using Clock = std::array<u32, 32>;  // for each warp, the last of its times that is known to be past
  struct Stamp {
    u32 time = 0;  // 0: never
    u32 origin : 19 = 0;
    u32 thread : 10 = 0;
    u32 kind : 2 = 0;
    u32 synchronises : 1 = 0;
  };
  struct Cell {
    Stamp write;
    std::array<Stamp, 2> reads;  // the latest, and one that it does not follow
  };
  struct WarpClocks {
    u32 time = 1;
    Clock seen{};
    std::vector<Clock> lanes_seen;  // after a sync of only some lanes: for each lane, the others' times
  };

  bool precedes(const Stamp& earlier, const Visit& visit) const;

  std::vector<Cell> cells_;
  std::vector<bool> written_;
  std::vector<WarpClocks> warps_;
  std::map<u64, Clock> objects_;
};

}  // namespace warpsim
