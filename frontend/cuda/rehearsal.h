// A rehearsal runs a library's host code for what it allocates, checks and would launch, while the device is given
// nothing. It is how an operator of PyTorch gets the outputs and the errors that it has on a card, though its kernels
// are machine code.
#pragma once

#include <driver_types.h>

#include <vector>

#include "frontend/cuda/operation.h"

namespace warpsim {
class AddressSpace;
}

namespace warpsim::cuda {

class Context;
struct Kernel;

struct Rehearsal {
  // A launch, or what is named "memset" or "memcpy".
  struct Seen {
    const char* name;
    dim3 grid;
    dim3 block;
    size_t bytes;  // of shared memory, or that are moved
  };

  std::vector<Seen> seen;
  std::vector<Operation> stand_ins;  // such as cuBLAS's
  bool has_closed_launch = false;    // of a kernel that has no PTX
  bool has_inner_work = false;       // a rehearsal within it has seen something
  bool reads_back = false;           // it cannot go on without the device's values, so that copy failed
};

// The calling thread's, the innermost last.
std::vector<Rehearsal>& rehearsals();

// In a rehearsal, an empty kernel answers for one that has no PTX.
Kernel& kernel_or_understudy(Context& context, Kernel& kernel);

// These say whether a rehearsal has taken the work, which is then not to be queued.
bool rehearse_launch(Context& context, const void* function, const cudaLaunchConfig_t& config);
bool rehearse(const AddressSpace& memory, const Operation& operation);

}  // namespace warpsim::cuda
