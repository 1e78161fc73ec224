// The memory that a program has from cudaMalloc and its kin. Each kind is given back by its own call.
#pragma once

#include <optional>
#include <unordered_map>

#include "frontend/cuda/call_checks.h"
#include "frontend/cuda/driver_context.h"
#include "frontend/cuda/pools.h"

namespace warpsim::cuda {

struct Allocation {
  // `internal` is what lies behind an array or a texture object.
  enum class Kind : u8 { device, managed, pinned, registered, internal };
  Kind kind = Kind::device;
  const DriverContext* owner = nullptr;
  u32 flags = 0;
};

class Allocations {
 public:
  Allocations(Driver& driver, Pools& pools) : driver_(driver), pools_(pools) {}
  Allocations(const Allocations&) = delete;
  Allocations& operator=(const Allocations&) = delete;
  // The driver is about to be reset, which frees all but pooled regions.
  ~Allocations();

  CallChecks* checks = nullptr;  // under the sanitizer

  u64 allocate(u64 bytes, const Allocation& allocation, const std::string& name = {});
  void register_host(void* pointer, u64 bytes, const Allocation& allocation);
  // Null unless one starts there.
  const Allocation* find(u64 address) const;
  // Whether the host can read any of them directly.
  bool has_host_visible() const { return host_visible_ != 0; }

  // Waits for the device first.
  void free(u64 address);
  // These do not wait: queued work may still use the memory, so it goes once the device is idle.
  void free_later(u64 address);
  void release_pooled_later(u64 address) { unwanted_pooled_.push_back(address); }
  void free_all_of(const DriverContext& owner);
  // Finishes those, if the device is idle.
  void collect();

  // Runs something that takes device memory. If there is too little, it tries again with all that can be given back.
  template <class Take>
  auto with_room(Take take) {
    try {
      return take();
    } catch (const DriverError& error) {
      if (error.kind() != DriverError::Kind::out_of_memory) throw;
    }
    make_room();
    return take();
  }

 private:
  void add(u64 address, const Allocation& allocation);
  void forget(u64 address);
  void make_room();

  Driver& driver_;
  Pools& pools_;
  std::unordered_map<u64, Allocation> live_;
  u64 host_visible_ = 0;
  std::vector<u64> unwanted_;
  std::vector<u64> unwanted_pooled_;
};

}  // namespace warpsim::cuda
