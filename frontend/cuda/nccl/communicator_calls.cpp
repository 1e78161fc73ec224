// NCCL's calls that make, describe and end communicators. Each is done when it returns, even if it need not block.
#include <fmt/core.h>
#include <unistd.h>

#include "frontend/cuda/nccl/entry.h"

using namespace warpsim;
using namespace warpsim::nccl;
using cuda::Context;

namespace {

constexpr std::string_view kIdPrefix = "warpsim";

void apply(const Options* options, Communicator& communicator) {
  constexpr u32 kMagic = 0xcafebeef;
  if (options == nullptr) return;
  expect(options->magic == kMagic, "the config was not set with NCCL_CONFIG_INITIALIZER");
  if (options->size >= sizeof(Options) && options->most_blocks > 0) communicator.most_blocks = options->most_blocks;
}

UniqueId new_id(Context& c) {
  // No context is made for it, as a launcher may only hand it on.
  static u32 count = 0;
  c.initialise();
  UniqueId id{};
  fmt::format_to(id.bytes, "{}-{}-{}-{}", kIdPrefix, getpid(),
                 std::chrono::steady_clock::now().time_since_epoch().count(), count++);
  return id;
}

void begin_joining(Context& c, void** handle, int ranks, const UniqueId& id, int rank, const Options* options,
                   std::shared_ptr<cuda::DriverContext> context) {
  expect(handle != nullptr && rank >= 0 && rank < ranks, fmt::format("there is no rank {} among {}", rank, ranks));
  expect(std::cmp_less_equal(ranks, c.config().devices),
         fmt::format("{} ranks need a GPU each, and the machine has {}; give `warpsim exec` --devices {}", ranks,
                     c.config().devices, ranks),
         kInvalidUsage);
  const std::string_view text(id.bytes, strnlen(id.bytes, sizeof id.bytes));
  expect(text.starts_with(kIdPrefix) && text.find('/') == std::string_view::npos,
         "the id is not one from ncclGetUniqueId");
  const auto joining = std::make_shared<Communicator>(
      Communicator{std::string(text), static_cast<u32>(rank), static_cast<u32>(ranks), std::move(context)});
  apply(options, *joining);
  communicators().adopt(handle, joining);
  group().joins.push_back(join(c.meetings(), joining));
}

Result init_rank(const char* name, void** handle, int ranks, const UniqueId* id, int rank, const Options* options) {
  return call(name, [&](Context& c) {
    c.current();
    begin_joining(c, handle, ranks, argument(id), rank, options, cuda::caller().contexts.back());
  });
}

void begin_split(Context& c, const std::shared_ptr<Communicator>& parent, std::vector<u32> ranks, int colour, int key,
                 void** handle, const Options* options) {
  argument(handle) = nullptr;
  Communicator settings{.most_blocks = parent->most_blocks};
  apply(options, settings);
  const auto hand_over = [handle, most_blocks = settings.most_blocks](const std::shared_ptr<Communicator>& child) {
    if (child != nullptr) communicators().adopt(handle, child).most_blocks = most_blocks;
  };
  group().joins.push_back(split(c.meetings(), parent, std::move(ranks), colour, key, hand_over));
}

// What it has queued still reaches the others. If it is aborted, that no longer waits for them.
Result close(const char* name, void* handle, bool aborts) {
  if (handle == nullptr) return kSuccess;
  const Result result = call(name, [&](Context& c) {
    const std::shared_ptr<Communicator> closing = communicator_at(handle);
    communicators().remove(handle);
    closing->is_aborted = aborts;
    c.meetings().look_again();
    group().closing.push_back(closing);
  });
  // Aborting is what a program does about a fault.
  return aborts && result != kInvalidArgument ? kSuccess : result;
}

template <class Find>
Result describe(const char* name, const void* handle, int* to, Find find) {
  return call(name, [&](Context& c) { argument(to) = static_cast<int>(find(c, *communicator_at(handle))); });
}

Result refuse(const char* name) {
  cuda::unsupported(name);
  return kInvalidUsage;
}

}  // namespace

extern "C" {

Result ncclGetVersion(int* version) {
  cuda::offer(version, kVersion);
  return version != nullptr ? kSuccess : kInvalidArgument;
}

const char* ncclGetErrorString(Result result) {
  constexpr std::array kMeanings{"no error",
                                 "a CUDA call failed",
                                 "a system call failed",
                                 "internal error",
                                 "invalid argument",
                                 "invalid usage",
                                 "another rank failed or never came",
                                 "still in progress"};
  return cuda::is_within(result, kInProgress) ? kMeanings[result] : "unknown result code";
}

const char* ncclGetLastError(void* /*communicator*/) { return last_refusal().c_str(); }

Result ncclGetUniqueId(UniqueId* id) {
  return call(__func__, [&](Context& c) { argument(id) = new_id(c); });
}

Result ncclCommInitRank(void** handle, int ranks, UniqueId id, int rank) {
  return init_rank(__func__, handle, ranks, &id, rank, nullptr);
}

Result ncclCommInitRankConfig(void** handle, int ranks, UniqueId id, int rank, const Options* options) {
  return init_rank(__func__, handle, ranks, &id, rank, options);
}

Result ncclCommInitRankScalable(void** handle, int ranks, int rank, int id_count, const UniqueId* ids,
                                const Options* options) {
  return init_rank(__func__, handle, ranks, id_count > 0 ? ids : nullptr, rank, options);
}

Result ncclCommInitAll(void** handles, int ranks, const int* ordinals) {
  return call(__func__, [&](Context& c) {
    expect(handles != nullptr && ranks > 0, "there is no room for any communicator");
    const UniqueId id = new_id(c);
    c.driver();
    for (int rank = 0; rank < ranks; ++rank) {
      const int ordinal = ordinals != nullptr ? ordinals[rank] : rank;
      expect(cuda::is_within(ordinal, std::ssize(c.visible_devices()) - 1),
             fmt::format("there is no device {}; give `warpsim exec` more --devices", ordinal));
      c.activate_for_runtime(c.device_at(ordinal));
      begin_joining(c, &handles[rank], ranks, id, rank, nullptr, c.primary(c.device_at(ordinal)).context);
    }
  });
}

Result ncclCommSplit(void* parent, int colour, int key, void** handle, const Options* options) {
  return call(__func__, [&](Context& c) {
    begin_split(c, communicator_at(parent), communicator_at(parent)->all_ranks(), colour, key, handle, options);
  });
}

Result ncclCommShrink(void* parent, const int* excluded, int count, void** handle, const Options* options, int flags) {
  constexpr int kAbortsParent = 1;
  return call(__func__, [&](Context& c) {
    const std::shared_ptr<Communicator>& whole = communicator_at(parent);
    std::vector<u32> ranks = whole->all_ranks();
    for (int i = 0; i < count; ++i) std::erase(ranks, (&argument(excluded))[i]);
    expect(std::ranges::count(ranks, whole->rank) != 0, "a rank that is left out must not call it");
    whole->is_aborted |= flags == kAbortsParent;
    c.meetings().look_again();
    begin_split(c, whole, std::move(ranks), 0, 0, handle, options);
  });
}

// Nothing is left to flush that ncclCommDestroy does not wait for.
Result ncclCommFinalize(void* handle) {
  return handle == nullptr ? kSuccess : call(__func__, [&](Context&) { communicator_at(handle); });
}

Result ncclCommDestroy(void* handle) { return close(__func__, handle, false); }
Result ncclCommAbort(void* handle) { return close(__func__, handle, true); }

// A rank that never comes is a fault of the GPU's, which every CUDA call then returns too.
Result ncclCommGetAsyncError(void* handle, Result* error) {
  return call(__func__, [&](Context& c) {
    communicator_at(handle);
    const bool has_failed = cuda::with_context([&c](Context&) { c.throw_lasting_error(); }) != cudaSuccess;
    argument(error) = has_failed ? kRemoteError : kSuccess;
  });
}

Result ncclCommCount(const void* handle, int* count) {
  return describe(__func__, handle, count, [](Context&, const Communicator& own) { return own.ranks; });
}

Result ncclCommUserRank(const void* handle, int* rank) {
  return describe(__func__, handle, rank, [](Context&, const Communicator& own) { return own.rank; });
}

Result ncclCommCuDevice(const void* handle, int* device) {
  return describe(__func__, handle, device,
                  [](Context& c, const Communicator& own) { return c.ordinal_of(own.context->device); });
}

// Registering a buffer only lets a real library skip a copy.
Result ncclCommRegister(const void* handle, void* buffer, size_t /*bytes*/, void** registration) {
  return call(__func__, [&](Context&) {
    communicator_at(handle);
    argument(registration) = buffer;
  });
}

Result ncclCommWindowRegister(void* handle, void* buffer, size_t bytes, void** window, int /*flags*/) {
  return ncclCommRegister(handle, buffer, bytes, window);
}

Result ncclCommDeregister(const void* handle, void* /*registration*/) {
  return call(__func__, [&](Context&) { communicator_at(handle); });
}

Result ncclCommWindowDeregister(void* handle, void* window) { return ncclCommDeregister(handle, window); }

Result ncclMemAlloc(void** pointer, size_t bytes) {
  return call(__func__, [&](Context& c) {
    argument(pointer) =
        cuda::pointer_to(c.state().allocations.allocate(bytes, {cuda::Allocation::Kind::device, &c.current()}));
  });
}

Result ncclMemFree(void* pointer) {
  return call(__func__, [&](Context& c) {
    if (pointer == nullptr) return;
    expect(c.state().allocations.find(cuda::address_of(pointer)) != nullptr, "no allocation starts there");
    c.state().allocations.free(cuda::address_of(pointer));
  });
}

Result ncclCommRevoke() { return refuse(__func__); }
Result ncclDevCommCreate() { return refuse(__func__); }
Result ncclDevCommDestroy() { return refuse(__func__); }
Result ncclGroupSimulateEnd() { return refuse(__func__); }

}  // extern "C"
