// Stream-ordered allocation. As on the card, a pool reserves memory in large pieces, a freed block's room can be used
// again at once, and spare room goes back to the device when the host waits. Each block still has addresses of its own,
// so that an overrun is caught.
#pragma once

#include <array>
#include <map>
#include <set>

#include "frontend/cuda/status.h"
#include "sim/host/driver.h"

namespace warpsim::cuda {

// A number of bytes, and the most that it has been.
struct Gauge {
  u64 now = 0;
  u64 most = 0;
  void set(u64 bytes) { most = std::max(most, now = bytes); }
};

struct Pool {
  static constexpr u64 kPieceBytes = u64{32} << 20U;

  RegionKind kind = RegionKind::device;  // or pinned
  u64 most_bytes = ~u64{0};
  u64 release_threshold = 0;
  std::array<bool, 3> reuse_policies{true, true, true};
  u32 device = 0;
  DeviceSet open_to = 0;
  Gauge used;
  Gauge reserved;

  // Grows to hold that many bytes, or throws.
  void reserve(Driver& driver, u64 bytes);
  // Gives back what is neither in use nor within `keep`.
  void trim(Driver& driver, u64 keep);
};

// They outlast a reset of the device.
class Pools {
 public:
  explicit Pools(Driver& driver);

  Pool& operator[](cudaMemPool_t handle) const;
  void create(cudaMemPool_t* handle, const Pool& pool) { pools_.add(handle, pool); }
  // Its blocks stay until they are freed.
  void destroy(cudaMemPool_t handle);
  cudaMemPool_t default_pool(u32 device) const { return defaults_[device]; }
  cudaMemPool_t current(u32 device) const { return currents_[device]; }
  void make_current(u32 device, cudaMemPool_t handle);
  // It holds for the blocks that are out already, too.
  void set_access(cudaMemPool_t handle, u32 device, bool has_access);

  u64 allocate(cudaMemPool_t handle, u64 bytes, u32 stream);
  // Null unless a block starts there.
  Pool* pool_of(u64 address) const;
  void free(u64 address, u32 stream);
  // Gives the block's room back to its pool, and leaves its region to the caller.
  void disown(u64 address);
  // Whether the host can read any block directly.
  bool has_host_blocks() const { return host_blocks_ != 0; }

  // After the host has waited, each pool keeps only its threshold of spare room. If memory is short, it keeps none.
  void release_spare(bool memory_is_short = false);
  // The driver has dropped its streams, with the frees that they had not reached.
  void note_reset();

 private:
  struct Block {
    std::shared_ptr<Pool> pool;
    u64 bytes = 0;
  };
  // A stream, a pool and a size, and then a serial number.
  using FreeKey = std::tuple<u32, const Pool*, u64, u64>;

  Driver& driver_;
  Handles<Pool> pools_;
  std::vector<cudaMemPool_t> defaults_;  // by device
  std::vector<cudaMemPool_t> currents_;
  std::unordered_map<u64, Block> blocks_;
  u64 host_blocks_ = 0;
  std::map<FreeKey, u64> queued_frees_;  // addresses, which their stream may use again
  u64 next_free_ = 0;
  std::set<std::shared_ptr<Pool>> freed_into_;  // since the last release_spare
};

}  // namespace warpsim::cuda
