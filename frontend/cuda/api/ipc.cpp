// Memory and events that processes share.
#include "frontend/cuda/api/entry.h"
#include "frontend/cuda/machine/shared_memory.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

// What the bytes of a handle hold.
struct Token {
  static constexpr u64 kMemory = 0x6d656d6f7279, kEvent = 0x6576656e74;

  u64 kind = 0;
  SharedName name;
  u64 bytes = 0;
  u64 device = 0;
};

template <class Handle>
Handle handle_for(const Token& token) {
  Handle handle{};
  std::memcpy(handle.reserved, &token, sizeof token);
  return handle;
}

template <class Handle>
Token read_token(Context& c, const Handle& handle, u64 kind) {
  Token token;
  std::memcpy(static_cast<void*>(&token), handle.reserved, sizeof token);
  require(token.kind == kind && token.device < c.config().devices, cudaErrorInvalidResourceHandle);
  require(token.name.process != c.meetings().link().own(), cudaErrorDeviceUninitialized);
  return token;
}

struct Import {
  u64 address = 0;
  u32 opens = 0;
};

// Never destroyed, since a program's own destructors still make calls. Device addresses are never used again.
auto& exports = *new std::map<u64, Token>;
auto& imports = *new std::map<SharedName, Import>;

}  // namespace

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer) {
  return call([&](Context& c) {
    const Region& region = at(c.driver().memory().find(address_of(pointer)));
    require(handle != nullptr && at(c.state().allocations.find(region.address)).kind == Allocation::Kind::device);
    if (!region.is_shared) {
      ProcessTable& processes = c.meetings().link();
      const SharedName name = processes.new_name();
      c.driver().share(region.address, create_shared_memory(processes.path_of(name), {region.host, region.bytes}),
                       processes);
      exports[region.address] = {Token::kMemory, name, region.bytes, region.device};
    }
    *handle = handle_for<cudaIpcMemHandle_t>(exports.at(region.address));
  });
}

cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned flags) {
  return call([&](Context& c) {
    require(pointer != nullptr && has_only(flags, cudaIpcMemLazyEnablePeerAccess));
    const Token token = read_token(c, handle, Token::kMemory);
    const u32 device = c.current().device;
    require(token.device == device || c.config().links.peer_access, cudaErrorPeerAccessUnsupported);
    Driver& driver = c.driver();
    Import& import = imports[token.name];
    if (import.opens == 0) {
      ProcessTable& processes = c.meetings().link();
      std::shared_ptr<u8> host = open_shared_memory(processes.path_of(token.name), token.bytes);
      require(host != nullptr, cudaErrorInvalidResourceHandle);
      import.address = driver.allocate_pooled(token.bytes, RegionKind::device, token.device);
      driver.share(import.address, std::move(host), processes);
    }
    ++import.opens;
    driver.open_to(import.address, driver.memory().find(import.address)->open_to | 1U << device);
    *pointer = pointer_to(import.address);
  });
}

cudaError_t cudaIpcCloseMemHandle(void* pointer) {
  return call([&](Context& c) {
    const auto found =
        std::ranges::find(imports, address_of(pointer), [](const auto& entry) { return entry.second.address; });
    require(pointer != nullptr && found != imports.end());
    if (--found->second.opens != 0) return;
    imports.erase(found);
    c.state().allocations.release_pooled_later(address_of(pointer));
  });
}

cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t* handle, cudaEvent_t shared) {
  return call([&](Context& c) {
    const std::shared_ptr<Event> event = c.state().events.share(shared);
    require(handle != nullptr);
    require((event->flags & cudaEventInterprocess) != 0, cudaErrorInvalidResourceHandle);
    if (!event->shared) {
      event->shared = SharedEvent::create(c.meetings());
      // The others must hear of the record that it already has.
      if (event->fence != nullptr) {
        const u32 stream = c.driver().create_stream({.blocking = false, .device = event->owner->device});
        c.streams().submit(stream, {cudaGraphNodeTypeEventRecord, Marker{}, event}, Marker{}, {event->fence}, 0);
        c.driver().destroy_stream(stream);
      }
    }
    *handle = handle_for<cudaIpcEventHandle_t>({Token::kEvent, event->shared->name()});
  });
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t* event, cudaIpcEventHandle_t handle) {
  return call([&](Context& c) {
    std::shared_ptr<SharedEvent> shared = SharedEvent::open(c.meetings(), read_token(c, handle, Token::kEvent).name);
    require(shared != nullptr, cudaErrorInvalidResourceHandle);
    c.state().events.add(
        event,
        {.flags = cudaEventInterprocess | cudaEventDisableTiming, .owner = &c.current(), .shared = std::move(shared)});
  });
}
