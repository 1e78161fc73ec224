// One rank's part in a collective, a send or a receive.
#pragma once

#include "frontend/cuda/nccl/communicator.h"

namespace warpsim::nccl {

enum class Kind : u32 { all_reduce, all_gather, reduce_scatter, broadcast, reduce, send, receive };

struct Request {
  // What all its ranks must agree on.
  struct Shape {
    Kind kind = Kind::all_reduce;
    Type type = Type::f32;
    Operator op = Operator::sum;
    u32 root = 0;   // or the peer
    u64 count = 0;  // as the call takes it

    bool operator==(const Shape&) const = default;
    u64 bytes() const { return count * bytes_of(type); }
  };

  const char* name = "";  // of the call
  Shape shape;
  u64 input = 0;
  u64 output = 0;
  std::shared_ptr<Communicator> communicator;
  cudaStream_t stream = nullptr;
  Scale scale;

  bool is_collective() const { return shape.kind < Kind::send; }
  bool is_root() const { return shape.root == communicator->rank; }
  // Either is 0 if this rank does not use that buffer.
  u64 input_bytes() const {
    if (shape.kind == Kind::receive || (shape.kind == Kind::broadcast && !is_root())) return 0;
    return shape.bytes() * (shape.kind == Kind::reduce_scatter ? communicator->ranks : 1);
  }
  u64 output_bytes() const {
    if (shape.kind == Kind::send || (shape.kind == Kind::reduce && !is_root())) return 0;
    return shape.bytes() * (shape.kind == Kind::all_gather ? communicator->ranks : 1);
  }
};

// Queues the requests of a group. Each collective is a launch, and so are all the sends and receives of a stream.
void launch(cuda::Context& context, const std::vector<Request>& requests);

// For a launch of these. When it runs, it posts their inputs to the other ranks, and writes their outputs once theirs
// have come.
StandIn::Meet meeting_for(cuda::Meetings& meetings, std::vector<Request> requests);

}  // namespace warpsim::nccl
