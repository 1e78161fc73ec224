// Messages that say where in a kernel something happened.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sim/exec/warp.h"

namespace warpsim {

// The thread and the instruction that a message is about.
struct FaultSite {
  const Warp& warp;
  const Op& op;
  u32 lane = 0;
  u32 byte = 0;  // within a merged access
};

// "(3,0,0)"
std::string describe(Dim3 id);
// "k.ptx:31 (k.cu:7, inlined at k.cu:20)"
std::string describe_origin(const Program& program, u32 origin);
// "thread (3,0,0)"
std::string describe_thread(const Grid& grid, u32 thread);

// The located message, then the kernel, block, thread and source line.
std::string thread_message(const FaultSite& site, std::string_view severity, std::string_view cause,
                           std::string_view hint = {});

// For a deadlock or a cycle limit: which warps of these blocks are where, and what they wait for.
std::string whereabouts_message(std::span<const Block* const> blocks, std::string_view cause, std::string_view hint);

}  // namespace warpsim
