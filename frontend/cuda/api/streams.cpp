// Streams, events and callbacks.
#include "frontend/cuda/api/entry.h"
#include "frontend/cuda/api/host_calls.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

// Polls are many, and not being ready is no failure, so it is not thrown.
template <class IsReady>
cudaError_t query(IsReady is_ready) {
  bool ready = false;
  const cudaError_t code = call([&](Context& c) { ready = is_ready(c); });
  return code == cudaSuccess && !ready ? cudaErrorNotReady : code;
}

// For a call that waits for the stream, or asks whether it would have to.
Stream& awaited_stream(Context& c, cudaStream_t handle) {
  Stream& stream = c.streams().uncaptured(c.stream(handle));
  c.check_unsafe_call();
  return stream;
}

// Likewise. A record in a capture only makes edges, so there is nothing to wait for.
Fence awaited_event(Context& c, cudaEvent_t handle) {
  const Event& event = c.state().events[handle];
  if (event.point.is_active()) event.point.capture->spoil(cudaErrorCapturedEvent);
  require(event.point.capture == nullptr);
  c.check_unsafe_call();
  return event.fence;
}

Fence timed_record(Context& c, cudaEvent_t handle) {
  const Event& event = c.state().events[handle];
  require(event.point.capture == nullptr, event.point.is_active() ? cudaErrorCapturedEvent : cudaErrorInvalidValue);
  require(event.fence != nullptr && (event.flags & cudaEventDisableTiming) == 0, cudaErrorInvalidResourceHandle);
  return event.fence;
}

// An external record or wait is a node of its own, which only a capture can make.
bool is_external(const Stream& stream, unsigned flags) {
  require(has_only(flags, cudaEventRecordExternal));
  require(flags == 0 || stream.point.is_active(), cudaErrorIllegalState);
  return flags != 0;
}

}  // namespace

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return call([&](Context& c) {
    c.streams().create(stream, flags, c.current());
    c.streams()[*stream].attributes.set(Attributes::Of::stream, cudaLaunchAttributePriority, {.priority = priority});
  });
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&](Context& c) { c.streams().destroy(stream); });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return call([&](Context& c) { at(flags) = c.stream(stream).flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call([&](Context& c) { at(priority) = c.stream(stream).attributes.priority(); });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return call([&](Context& c) { at(id) = c.stream(stream).id; });
}

extern "C" cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return call([&](Context& c) { at(device) = c.ordinal_of(c.context_of(c.stream(stream)).device); });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaLaunchAttributeID id,
                                   const cudaLaunchAttributeValue* value) {
  return call([&](Context& c) { c.stream(stream).attributes.set(Attributes::Of::stream, id, at(value)); });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaLaunchAttributeID id, cudaLaunchAttributeValue* value) {
  return call([&](Context& c) { at(value) = c.stream(stream).attributes.get(Attributes::Of::stream, id); });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return call([&](Context& c) { c.stream(to).attributes = c.stream(from).attributes; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&](Context& c) {
    c.driver().synchronize(awaited_stream(c, stream).id);
    c.pools().release_spare();
  });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return query([&](Context& c) {
    const Stream& stream = awaited_stream(c, handle);
    const u32 id = stream.id;
    if (const std::optional<bool> answer = c.answer_for_watcher(stream.last)) return *answer;
    c.runner().catch_up(Fence(stream.last));
    return c.driver().poll(id);
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t awaited, unsigned flags) {
  return call([&](Context& c) {
    Stream& stream = c.stream(handle);
    const std::shared_ptr<Event> event = c.state().events.share(awaited);
    if (is_external(stream, flags)) {
      c.streams().enqueue(stream, {.type = cudaGraphNodeTypeWaitEvent, .event = event});
    } else {
      c.streams().wait_for(stream, *event);
    }
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* user_data) {
  return call([&](Context& c) { c.streams().enqueue(c.stream(stream), host_operation(c, {function, user_data})); });
}

cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t callback, void* user_data, unsigned flags) {
  return call([&](Context& c) {
    require(callback != nullptr && flags == 0);
    Stream& stream = c.streams().uncaptured(c.stream(handle));
    const auto with_status = [=](cudaError_t status) { callback(handle, status, user_data); };
    c.streams().enqueue(stream, {cudaGraphNodeTypeHost, c.runner().stream_callback(with_status)});
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([&](Context& c) {
    require(has_only(flags, cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess) &&
            ((flags & cudaEventInterprocess) == 0 || (flags & cudaEventDisableTiming) != 0));
    c.state().events.add(event, {flags, &c.current()});
  });
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([&](Context& c) { c.state().events.remove(event); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t recorded, cudaStream_t handle, unsigned flags) {
  return call([&](Context& c) {
    Stream& stream = c.stream(handle);
    const std::shared_ptr<Event> event = c.state().events.share(recorded);
    require(event->owner == &c.context_of(stream), cudaErrorInvalidResourceHandle);
    if (is_external(stream, flags)) {
      c.streams().enqueue(stream, {cudaGraphNodeTypeEventRecord, Marker{true}, event});
    } else {
      c.streams().record(stream, event);
    }
  });
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call([&](Context& c) {
    Fence fence = awaited_event(c, event);
    const auto& shared = c.state().events[event].shared;
    if (const std::optional<HostCall> wait = shared ? shared->wait_for_other_process() : std::nullopt) {
      const u32 stream = c.driver().create_stream({.blocking = false, .device = c.current_device()});
      fence = c.driver().submit(stream, *wait, {}, 0);
      c.driver().destroy_stream(stream);
    }
    c.driver().wait(fence);
    c.pools().release_spare();
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return query([&](Context& c) {
    const Fence fence = awaited_event(c, event);
    if (const auto& shared = c.state().events[event].shared; shared && shared->is_others()) return shared->is_done();
    if (const std::optional<bool> answer = c.answer_for_watcher(fence)) return *answer;
    c.runner().catch_up(fence);
    return c.driver().poll(fence);
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  // On a card, any small delay of the program's own is enough for short work to end.
  constexpr double kShortWorkNs = 1e6;
  return query([&](Context& c) {
    require(milliseconds != nullptr);
    const Fence first = timed_record(c, start);
    const Fence last = timed_record(c, end);
    require(c.state().events[start].owner->device == c.state().events[end].owner->device,
            cudaErrorInvalidResourceHandle);
    for (const Fence& fence : {last, first}) {
      if (!fence->released()) c.runner().catch_up(fence, kShortWorkNs);
      c.throw_lasting_error();
      if (!fence->released()) return false;
    }
    *milliseconds = static_cast<float>((last->released_ns - first->released_ns) / 1e6);
    return true;
  });
}
