// Our end of the process that computes operators' values (warpsim_torch/value_process.py).
//
// An operator's turn comes inside whichever CUDA call is running the device. Its thread may hold the lock of PyTorch's
// allocator, for which another may be waiting with the GIL, so no Python of the program's can be run there.
#pragma once

#include <map>
#include <span>
#include <string_view>

#include "sim/exec/address_space.h"
#include "sim/exec/stand_in.h"

namespace warpsim::pytorch {

class ValueProcess {
 public:
  // The process maps `memory_file`, in which each byte of the device lies at the address that it has on our host.
  // `is_from_malloc` is asked of a region's address.
  ValueProcess(int socket, int memory_file, std::function<bool(u64)> is_from_malloc)
      : socket_(socket), memory_file_(memory_file), is_from_malloc_(std::move(is_from_malloc)) {}

  // Throws KernelFault if the operator fails, as it does for an index that is out of range.
  void run(const AddressSpace& memory, std::string_view job, std::span<const StandIn::Operand> tensors);

 private:
  bool share(const Region& region);
  void drop_released(const AddressSpace& memory);
  void send(const void* bytes, size_t count) const;
  void receive(void* bytes, size_t count) const;

  int socket_;
  int memory_file_;
  std::function<bool(u64)> is_from_malloc_;
  std::map<u64, std::span<u8>> shared_;  // by address on the device
  u64 generation_ = 0;
};

}  // namespace warpsim::pytorch
