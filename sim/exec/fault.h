// A kernel's bug: exit status 3.
#pragma once

#include <stdexcept>
#include <string>

#include "support/types.h"

namespace warpsim {

enum class FaultKind : u8 {
  illegal_address,
  misaligned_address,
  illegal_instruction,
  trap,
  assertion,
  stack_overflow,
  deadlock,
  cycle_limit,
  sanitizer,  // see bug.h
};

// what() is the whole message: the place, the cause, the kernel, the block, the thread and the source line.
class KernelFault : public std::runtime_error {
 public:
  KernelFault(FaultKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  FaultKind kind() const { return kind_; }

 private:
  FaultKind kind_;
};

}  // namespace warpsim
