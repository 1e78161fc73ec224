// One rank's end of a communicator, and how the ranks find one another.
#pragma once

#include <map>

#include "frontend/cuda/context.h"
#include "frontend/cuda/nccl/types.h"

namespace warpsim::nccl {

// What an operator of the program's own multiplies this rank's input by.
struct Scale {
  Type type = Type::f32;
  u64 bits = 0;
  u64 address = 0;  // if it is read from the device, when the collective runs
};

struct Communicator {
  std::string id;  // the same for all its ranks
  u32 rank = 0;
  u32 ranks = 1;
  std::shared_ptr<cuda::DriverContext> context;
  u32 most_blocks = ~0U;
  std::vector<u32> processes;  // by rank, once they have all joined

  std::map<u32, Scale> scales;
  u32 next_scale = static_cast<u32>(Operator::scaled_sum);
  u32 children = 0;
  Fence last;  // of its latest call
  u32 last_stream = 0;
  bool is_aborted = false;

  // Counted as they run, since a graph may run a call many times.
  u64 collectives = 0;
  std::map<u32, u64> sent, received;  // by peer

  std::vector<u32> all_ranks() const;
  cuda::Absentee absentee(cuda::ProcessTable& table, u32 other) const;
  // Tells the others that it will make no more calls.
  void leave(cuda::ProcessTable& table) const;
};

// These begin what every rank must take part in. Its end is for the host to wait for.

cuda::Wait join(cuda::Meetings& meetings, const std::shared_ptr<Communicator>& joining);

// Ranks of one colour make a communicator, in the order of their keys. A negative colour is none. `then` gets this
// rank's, or null.
cuda::Wait split(cuda::Meetings& meetings, const std::shared_ptr<Communicator>& parent, std::vector<u32> ranks,
                 int colour, int key, std::function<void(std::shared_ptr<Communicator>)> then);

}  // namespace warpsim::nccl
