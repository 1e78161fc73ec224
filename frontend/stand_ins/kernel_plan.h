// A launch of one of the kernels in kernels/, as a planner has shaped it.
#pragma once

#include <string>
#include <vector>

#include "sim/exec/stand_in.h"

namespace warpsim {

// For an operand that is the closed code's own, and so in no allocation of the program's.
constexpr u64 kWorkspaceAddress = u64{1} << 56U;

struct KernelPlan {
  std::string module;  // "gemv" for kernels/gemv.cu
  std::string kernel;  // its extern "C" name
  Dim3 grid;
  Dim3 block;
  Dim3 cluster;
  u32 shared_bytes = 0;
  std::vector<u8> parameters;  // pointers among them are made with StandIn::address_of
  std::vector<StandIn::Operand> operands;
  std::vector<StandIn::Loop> loops;
  bool clears_counter = false;  // by a memset before the launch
  StandIn::Team team;
};

}  // namespace warpsim
