// Which memory steers a kernel: the data that can reach an address, a branch or the guard of an access. Other data
// changes what the kernel computes, but not how long it takes.
#pragma once

#include <optional>
#include <vector>

#include "sim/exec/grid.h"

namespace warpsim {

class Steering {
 public:
  Steering(const Program& program, const BoundCode& code);

  // The buffers that steer this launch of the kernel. Nothing if they cannot all be named before it runs, as when it
  // follows pointers that it has loaded, or if it may write to one of them.
  std::optional<std::vector<const Region*>> buffers(const Launch& launch, const AddressSpace& memory) const;

  // No loaded value steers the kernel, and no result of a tensor core.
  bool is_unsteered() const { return accesses_.steering_loads.empty(); }

  // A value that an access may take its buffer's address from.
  struct Root {
    bool is_variable = false;
    u32 index = 0;  // into Module::variables, or the offset of eight bytes of the parameters
    bool operator==(const Root&) const = default;
  };
  // A bit for each of `roots`. The top bit stands for anything else.
  using RootSet = u64;

  struct Accesses {
    std::vector<Root> roots;
    std::vector<RootSet> steering_loads;
    std::vector<RootSet> stores;
  };

 private:
  Accesses accesses_;
};

}  // namespace warpsim
