// What makes a launch a stand-in: a kernel of ours that is timed in place of closed code, while the host gives the
// values. The kernel runs apart from the program, on operands of the same sizes that hold zeros.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/types.h"

namespace warpsim {

class AddressSpace;
class Workers;

struct StandIn {
  // A stretch of the program's memory that the closed code would touch. Where it lies tells whether L2 holds it.
  struct Operand {
    u64 address = 0;
    u64 bytes = 0;
    bool is_read = true;
    bool is_written = false;
  };

  // A count that time grows evenly with, in steps of `stride`. If it is large, two small ones are timed instead.
  struct Loop {
    std::optional<u32> parameter_offset;  // of a u32; without one, the count is the grid's x
    u32 stride = 1;
    u32 least = 1;  // the smallest count that runs as the larger ones do
  };

  // For a kernel that runs on several GPUs at once. It is timed on `members` of them, each with operands of its own:
  // member m finds operand i at address_of(m * operands.size() + i), and m itself in the parameters' first word.
  struct Team {
    u32 members = 0;
    u32 mailbox = 0;  // the operand that others write. Without peer access, it lies in the host's memory
  };
  // Such a kernel takes its SMs, and then calls this. Its work begins when `go` is called, between epochs, with the
  // time at which the last of the others came.
  using Meet = std::function<void(double now_ns, std::function<void(double last_ns)> go)>;

  // Where the kernel finds an operand, whatever its place in the program. Launches of one shape thus have the same
  // parameters, and share a timing.
  static constexpr u64 address_of(u32 operand) { return (u64{1024} + operand) << 39U; }
  static constexpr u32 kMostOperands = 64;

  std::string name;  // of the call or the operator
  std::vector<Operand> operands;
  std::vector<Loop> loops;
  // If set, it is called when the launch's turn in its stream comes, in every mode but `estimate`. A KernelFault that
  // it throws becomes the launch's.
  std::function<void(const AddressSpace&, Workers&)> compute;
  bool computes_in_estimate = false;  // for values that steer the program
  Team team;
  Meet meet;
};

}  // namespace warpsim
