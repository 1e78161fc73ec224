// What execution tells a debugger. With one attached, launches are not timed and go in rounds, in each of which every
// warp that can runs one op. Accesses take effect at once. A call may take as long as it likes, and look at anything.
#pragma once

#include <span>

#include "isa/ops/op.h"
#include "sim/exec/fault.h"

namespace warpsim {

class AddressSpace;
class Executor;
struct Block;
struct Warp;

class Stepper {
 public:
  virtual ~Stepper() = default;

  // `blocks` are all that are running.
  virtual void before_round(std::span<const Block* const> blocks, const AddressSpace& memory) = 0;
  virtual void before_op(const Executor& executor, const Op& op, LaneMask active) = 0;
  virtual void after_op(const Executor& executor, const Op& op, LaneMask active) = 0;
  // A fault, or a finding of the sanitizer. There is no warp if it is the whole launch's, as a deadlock is.
  virtual void on_fault(std::string_view message, const Warp* warp, u32 lane) = 0;
};

}  // namespace warpsim
