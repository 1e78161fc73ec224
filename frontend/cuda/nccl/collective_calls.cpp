// NCCL's collectives, sends and receives, its groups, and the operators that a program defines.
#include <fmt/core.h>

#include "frontend/cuda/nccl/entry.h"

using namespace warpsim;
using namespace warpsim::nccl;
using cuda::address_of;
using cuda::Context;

namespace {

void check_type(Type type) { expect(type <= Type::e5m2, fmt::format("{} is no data type", static_cast<u32>(type))); }

void check_buffer(Context& c, const Request& request, const char* which, u64 address, u64 bytes) {
  if (bytes == 0) return;
  const AddressSpace& memory = c.driver().memory();
  const Region* region = memory.find(address);
  expect(region != nullptr, fmt::format("the {} buffer is not in memory that a GPU can reach", which));
  expect(region->holds(address, bytes), fmt::format("the {} buffer has no room for {} bytes", which, bytes));
  const u32 device = request.communicator->context->device;
  expect(memory.is_open_to(*region, device),
         fmt::format("the {} buffer is on GPU {}, and the communicator on GPU {}", which, region->device, device));
}

void add(Context& c, const char* name, Request::Shape shape, u64 input, u64 output, void* handle, cudaStream_t stream) {
  constexpr u64 kMostElements = u64{1} << 48U;
  Request request{name, shape, input, output, communicator_at(handle), stream};
  const Communicator& own = *request.communicator;
  check_type(shape.type);
  expect(shape.count < kMostElements, "the count is too large");
  expect(shape.root < own.ranks, fmt::format("there is no rank {} among {}", static_cast<int>(shape.root), own.ranks));
  if (shape.op >= Operator::scaled_sum) {
    const auto found = own.scales.find(static_cast<u32>(shape.op));
    expect(found != own.scales.end() && found->second.type == shape.type,
           "that is no operator for this type on this communicator");
    request.scale = found->second;
    request.shape.op = Operator::scaled_sum;
  }
  check_buffer(c, request, "send", input, request.input_bytes());
  check_buffer(c, request, "receive", output, request.output_bytes());
  if (shape.count != 0 || !request.is_collective()) group().requests.push_back(std::move(request));
}

Result queue(const char* name, Request::Shape shape, const void* input, void* output, void* handle,
             cudaStream_t stream) {
  return call(name, [&](Context& c) { add(c, name, shape, address_of(input), address_of(output), handle, stream); });
}

// A call that is a group of sends and receives. `plan(rank, peer)` gives the places, in blocks of `count` elements, of
// what the rank sends to that peer and of what it receives from it.
using Places = std::pair<std::optional<u64>, std::optional<u64>>;
template <class Plan>
Result queue_pairs(const char* name, const void* input, void* output, size_t count, Type type, int root, void* handle,
                   cudaStream_t stream, Plan plan) {
  return call(name, [&](Context& c) {
    const Communicator& own = *communicator_at(handle);
    check_type(type);
    expect(cuda::is_within(root, own.ranks - 1), fmt::format("there is no rank {} among {}", root, own.ranks));
    const u64 bytes = count * bytes_of(type);
    for (const u32 peer : own.all_ranks()) {
      const auto [from, to] = plan(own.rank, peer);
      if (from) add(c, name, {Kind::send, type, {}, peer, count}, address_of(input) + *from * bytes, 0, handle, stream);
      if (to) add(c, name, {Kind::receive, type, {}, peer, count}, 0, address_of(output) + *to * bytes, handle, stream);
    }
  });
}

std::optional<u64> place_if(bool holds, u64 place) { return holds ? std::optional(place) : std::nullopt; }

}  // namespace

extern "C" {

Result ncclGroupStart() {
  ++group().depth;
  return kSuccess;
}

Result ncclGroupEnd() {
  return call(__func__, [](Context&) {
    expect(group().depth != 0, "no group has been started", kInvalidUsage);
    --group().depth;
  });
}

Result ncclAllReduce(const void* input, void* output, size_t count, Type type, Operator op, void* handle,
                     cudaStream_t stream) {
  return queue(__func__, {Kind::all_reduce, type, op, 0, count}, input, output, handle, stream);
}

Result ncclReduceScatter(const void* input, void* output, size_t count, Type type, Operator op, void* handle,
                         cudaStream_t stream) {
  return queue(__func__, {Kind::reduce_scatter, type, op, 0, count}, input, output, handle, stream);
}

Result ncclReduce(const void* input, void* output, size_t count, Type type, Operator op, u32 root, void* handle,
                  cudaStream_t stream) {
  return queue(__func__, {Kind::reduce, type, op, root, count}, input, output, handle, stream);
}

Result ncclAllGather(const void* input, void* output, size_t count, Type type, void* handle, cudaStream_t stream) {
  return queue(__func__, {Kind::all_gather, type, {}, 0, count}, input, output, handle, stream);
}

Result ncclBroadcast(const void* input, void* output, size_t count, Type type, u32 root, void* handle,
                     cudaStream_t stream) {
  return queue(__func__, {Kind::broadcast, type, {}, root, count}, input, output, handle, stream);
}

Result ncclBcast(void* buffer, size_t count, Type type, u32 root, void* handle, cudaStream_t stream) {
  return ncclBroadcast(buffer, buffer, count, type, root, handle, stream);
}

Result ncclSend(const void* input, size_t count, Type type, u32 peer, void* handle, cudaStream_t stream) {
  return queue(__func__, {Kind::send, type, {}, peer, count}, input, nullptr, handle, stream);
}

Result ncclRecv(void* output, size_t count, Type type, u32 peer, void* handle, cudaStream_t stream) {
  return queue(__func__, {Kind::receive, type, {}, peer, count}, nullptr, output, handle, stream);
}

Result ncclAlltoAll(const void* input, void* output, size_t count, Type type, void* handle, cudaStream_t stream) {
  return queue_pairs(__func__, input, output, count, type, 0, handle, stream,
                     [](u32 /*rank*/, u32 peer) { return Places{peer, peer}; });
}

Result ncclGather(const void* input, void* output, size_t count, Type type, int root, void* handle,
                  cudaStream_t stream) {
  return queue_pairs(__func__, input, output, count, type, root, handle, stream, [root](u32 rank, u32 peer) {
    return Places{place_if(std::cmp_equal(peer, root), 0), place_if(std::cmp_equal(rank, root), peer)};
  });
}

Result ncclScatter(const void* input, void* output, size_t count, Type type, int root, void* handle,
                   cudaStream_t stream) {
  return queue_pairs(__func__, input, output, count, type, root, handle, stream, [root](u32 rank, u32 peer) {
    return Places{place_if(std::cmp_equal(rank, root), peer), place_if(std::cmp_equal(peer, root), 0)};
  });
}

Result ncclRedOpCreatePreMulSum(u32* op, const void* scalar, Type type, int is_on_host, void* handle) {
  return call(__func__, [&](Context&) {
    Communicator& own = *communicator_at(handle);
    check_type(type);
    expect(scalar != nullptr, "the scalar is null");
    Scale scale{type, 0, is_on_host != 0 ? 0 : address_of(scalar)};
    if (is_on_host != 0) std::memcpy(&scale.bits, scalar, bytes_of(type));
    own.scales[argument(op) = own.next_scale++] = scale;
  });
}

Result ncclRedOpDestroy(u32 op, void* handle) {
  return call(__func__, [&](Context&) {
    expect(communicator_at(handle)->scales.erase(op) != 0, "that is no operator of this communicator");
  });
}

}  // extern "C"
