// What answers a kernel's calls of CUDA's own functions, such as those that launch another kernel.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/exec/device_heap.h"
#include "sim/time.h"

namespace warpsim {

// One thread's call.
struct RuntimeCall {
  // These take the thread's generic addresses, and throw KernelFault for a bad one.
  class Memory {
   public:
    virtual ~Memory() = default;
    virtual void read(u64 address, void* to, u64 bytes) const = 0;
    virtual void write(u64 address, const void* from, u64 bytes) const = 0;
  };

  std::string_view function;
  std::vector<std::vector<u8>> arguments;
  u32 launch = 0;
  u64 block = 0;
  u32 thread = 0;  // in its block
  Cycle time = 0;
  const Memory& memory;
  DeviceHeap& heap;
};

struct RuntimeReply {
  u64 value = 0;
  Cycle time = 0;  // when the call returns
  std::string warning;
};

class DeviceRuntime {
 public:
  virtual ~DeviceRuntime() = default;
  // Calls come one at a time, at a commit and in its order, but on any host thread. It may throw KernelFault.
  virtual RuntimeReply answer(const RuntimeCall& call) = 0;
};

}  // namespace warpsim
