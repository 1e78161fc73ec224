// The memory of graphs' allocation nodes.
#pragma once

#include "frontend/cuda/allocations.h"

namespace warpsim::cuda {

// It keeps its addresses from launch to launch, for as long as a node names it or it is live.
struct GraphBlock {
  u64 address = 0;
  u64 bytes = 0;
  u32 device = 0;
  u64 graph = 0;  // the id of the one that allocates it
  bool is_freed_by_own_graph = false;
};

class GraphMemory {
 public:
  GraphMemory(Driver& driver, Allocations& allocations);
  GraphMemory(const GraphMemory&) = delete;
  GraphMemory& operator=(const GraphMemory&) = delete;
  ~GraphMemory();

  // Takes addresses, but no room until a graph is launched.
  std::shared_ptr<GraphBlock> make_block(u64 bytes, u32 device);
  // Null unless one starts there.
  std::shared_ptr<GraphBlock> find(u64 address) const;

  // A block is live from the launch of its allocation until that of its free.
  bool is_live(u64 address) const { return live_.contains(address); }
  void set_live(const std::shared_ptr<GraphBlock>& block, bool live);
  // Makes room for a launch that needs so many bytes beside those that are live.
  void reserve(u64 bytes, u32 device);
  void trim(u32 device);

  // What cudaDeviceGetGraphMemAttribute reads. Memory counts as used by graphs until it is trimmed or they are gone.
  Gauge& reserved(u32 device) { return pools_[device].reserved; }
  Gauge& used(u32 device);

 private:
  Driver& driver_;
  Allocations& allocations_;
  std::vector<Pool> pools_;  // by device
  std::vector<Gauge> used_;
  std::unordered_map<u64, std::weak_ptr<GraphBlock>> blocks_;
  std::unordered_map<u64, std::shared_ptr<GraphBlock>> live_;
};

}  // namespace warpsim::cuda
