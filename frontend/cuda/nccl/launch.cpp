// From requests to the stand-in kernels that time them.
#include "frontend/cuda/nccl/request.h"
#include "frontend/cuda/stand_ins.h"
#include "frontend/stand_ins/collective.h"

namespace warpsim::nccl {
namespace {

using Batch = std::vector<Request>;  // one launch

std::vector<Batch> batches_of(const std::vector<Request>& requests) {
  std::vector<Batch> batches;
  for (const Request& request : requests) {
    const auto takes_it = [&](const Batch& batch) {
      return !request.is_collective() && !batch[0].is_collective() && batch[0].stream == request.stream &&
             batch[0].communicator->context == request.communicator->context;
    };
    const auto found = std::ranges::find_if(batches, takes_it);
    (found != batches.end() ? *found : batches.emplace_back()).push_back(request);
  }
  return batches;
}

// Approximation: sends and receives are timed as if the peers were all as busy as this rank, in both directions.
Collective describe(const Batch& batch) {
  const Request& first = batch[0];
  Collective collective{.input = {kWorkspaceAddress, 0, true, false},
                        .output = {kWorkspaceAddress, 0, false, true},
                        .most_blocks = first.communicator->most_blocks};
  std::set<u32> peers;
  for (const Request& request : batch) {
    if (!request.is_collective() && request.is_root() && batch.size() > 2) continue;  // a copy, done beside the rest
    peers.insert(request.shape.root);
    const auto add = [](StandIn::Operand& operand, u64 address, u64 bytes) {
      if (operand.bytes == 0 && bytes != 0) operand.address = address;
      operand.bytes += bytes;
    };
    add(collective.input, request.input, request.input_bytes());
    add(collective.output, request.output, request.output_bytes());
  }
  collective.bytes = std::max(collective.input.bytes, collective.output.bytes);
  // What the others read or write in their place.
  for (StandIn::Operand* operand : {&collective.input, &collective.output}) {
    if (operand->bytes == 0) operand->bytes = collective.bytes;
  }
  collective.pattern =
      first.is_collective() ? static_cast<CollectivePattern>(first.shape.kind) : CollectivePattern::exchange;
  collective.ranks = first.is_collective() ? first.communicator->ranks : std::max<u32>(peers.size(), 1);
  return collective;
}

// A communicator's calls run in the order in which they were made, whatever their streams.
void follow_last_call(cuda::Context& context, cuda::Stream& stream, const Communicator& communicator) {
  if (!stream.point.is_active() && communicator.last != nullptr && communicator.last_stream != stream.id)
    context.driver().submit(stream.id, Marker{}, {communicator.last}, 0);
}

cuda::Operation copy_within_rank(const Request& request) {
  const u64 bytes = request.input != request.output ? request.shape.bytes() : 0;
  return {cudaGraphNodeTypeMemcpy, Copy{{request.output}, {request.input}, {bytes}}};
}

void launch_batch(cuda::Context& context, const Batch& batch, bool is_first) {
  const Request& first = batch[0];
  cuda::Stream& stream = context.stream(first.stream);
  expect(context.context_of(stream).device == first.communicator->context->device,
         "the stream is not on the communicator's GPU", kInvalidUsage);
  if (first.is_collective() && first.communicator->ranks == 1 && first.shape.op != Operator::scaled_sum)
    return context.streams().enqueue(stream, copy_within_rank(first));

  const bool are_alike =
      std::ranges::all_of(batch, [&](const Request& other) { return std::string_view(other.name) == first.name; });
  cuda::Operation operation = stand_in_operation(
      context, stream, plan_collective(context.config(), describe(batch)),
      {.name = are_alike ? first.name : "ncclSend and ncclRecv", .meet = meeting_for(context.meetings(), batch)});
  std::get<Launch>(operation.work).priority = stream.attributes.priority();
  // Approximation: a group is one call to the host, as if each rank had a thread of its own.
  if (!is_first) operation.call_ns = 0;
  for (const Request& request : batch) follow_last_call(context, stream, *request.communicator);
  context.streams().enqueue(stream, std::move(operation));
  if (stream.point.is_active()) return;
  for (const Request& request : batch) {
    request.communicator->last = stream.last;
    request.communicator->last_stream = stream.id;
  }
}

}  // namespace

void launch(cuda::Context& context, const std::vector<Request>& requests) {
  struct MadeCurrent {
    explicit MadeCurrent(const Communicator& own) { cuda::caller().contexts.push_back(own.context); }
    ~MadeCurrent() { cuda::caller().contexts.pop_back(); }
  };
  bool is_first = true;
  for (const Batch& batch : batches_of(requests)) {
    const MadeCurrent current(*batch[0].communicator);
    launch_batch(context, batch, std::exchange(is_first, false));
  }
}

}  // namespace warpsim::nccl
