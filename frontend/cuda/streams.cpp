#include "frontend/cuda/streams.h"

#include "frontend/cuda/caller.h"
#include "frontend/cuda/rehearsal.h"

namespace warpsim::cuda {

namespace {

bool moves_nothing(const Work& work) {
  const auto* copy = std::get_if<Copy>(&work);
  const auto* fill = std::get_if<Memset>(&work);
  return (copy != nullptr && copy->extent.bytes() == 0) || (fill != nullptr && fill->extent.bytes() == 0);
}

}  // namespace

Streams::Streams(Driver& driver, GraphMemory& graph_memory, std::function<void(Work&)> admit)
    : driver_(driver),
      graph_memory_(graph_memory),
      admit_(std::move(admit)),
      device_work_(driver, admit_),
      legacy_(driver.config().devices) {
  for (u32 device = 0; device < legacy_.size(); ++device) legacy_[device].id = device;
}

Stream& Streams::operator[](cudaStream_t handle) {
  if (handle == nullptr) handle = caller().null_stream_is_per_thread ? cudaStreamPerThread : cudaStreamLegacy;
  const u32 device = caller().contexts.empty() ? 0 : caller().contexts.back()->device;
  if (handle == cudaStreamLegacy) return legacy_[device];
  if (handle != cudaStreamPerThread) return created_[handle];
  const auto [entry, is_new] = per_thread_.try_emplace({caller().id, device});
  if (is_new) entry->second.id = driver_.create_stream({.device = device});
  return entry->second;
}

void Streams::create(cudaStream_t* handle, u32 flags, DriverContext& owner) {
  require(handle != nullptr && has_only(flags, cudaStreamNonBlocking));
  created_.add(handle, {driver_.create_stream({.blocking = flags == 0, .device = owner.device}), flags, &owner});
}

void Streams::destroy(cudaStream_t handle) {
  Stream& stream = created_[handle];
  captures_.leave(stream.point);
  driver_.destroy_stream(stream.id);
  created_.remove(handle);
}

void Streams::destroy_all_of(const DriverContext& owner) {
  for (const void* handle : created_.owned_by(&owner)) destroy(static_cast<cudaStream_t>(const_cast<void*>(handle)));
}

Stream& Streams::uncaptured(Stream& stream) const {
  if (stream.point.is_active()) stream.point.capture->spoil(cudaErrorStreamCaptureUnsupported);
  if (is_legacy(stream)) captures_.check_legacy_stream();
  return stream;
}

void Streams::enqueue(Stream& stream, Operation operation) {
  if (rehearse(driver_.memory(), operation)) return;
  if (auto* launch = std::get_if<Launch>(&operation.work)) launch->origin = caller().origin;
  if (auto* copy = std::get_if<Copy>(&operation.work)) copy->only_takes_time = caller().copies_only_take_time;
  if (!stream.point.is_active()) {
    Work work = std::move(operation.work);
    stream.last = submit(uncaptured(stream).id, operation, std::move(work), {}, operation.call_ns);
    return;
  }
  stream.point.capture->require_valid();
  driver_.validate(operation.work);
  if (!moves_nothing(operation.work)) stream.point.add(std::move(operation));
}

void Streams::record(Stream& stream, const std::shared_ptr<Event>& event, cudaGraphEdgeData edge) {
  if (!stream.point.is_active()) return enqueue(stream, {cudaGraphNodeTypeEventRecord, Marker{true}, event});
  stream.point.capture->require_valid();
  stream.point.remove_repeats();
  event->fence = nullptr;
  event->point = {stream.point.capture, stream.point.frontier};
  if (edge.from_port == 0) return;
  for (Edge& last : event->point.frontier) last.data = edge;
}

void Streams::wait_for(Stream& stream, const Event& event) {
  if (event.point.is_active()) {
    if (is_legacy(stream)) event.point.capture->spoil(cudaErrorStreamCaptureImplicit);
    return Captures::join(stream.point, stream.is_blocking(), event.point);
  }
  const bool was_captured = event.point.capture != nullptr;
  if (const std::optional<HostCall> wait = event.shared ? event.shared->wait_for_other_process() : std::nullopt) {
    stream.last = submit(uncaptured(stream).id, {}, *wait, {}, driver_.config().host.event_call_ns);
  } else if (!stream.point.is_active()) {
    require(!was_captured);
    stream.last = driver_.submit(uncaptured(stream).id, Marker{}, {event.fence});
  } else if (was_captured || event.fence != nullptr) {
    stream.point.capture->spoil(was_captured ? cudaErrorInvalidValue : cudaErrorStreamCaptureIsolation);
  }
}

Fence Streams::submit(u32 stream, const Operation& operation, Work work, std::vector<Fence> waits,
                      std::optional<double> call_ns) {
  if (operation.type == cudaGraphNodeTypeWaitEvent) waits.push_back(operation.event->fence);
  if (operation.block != nullptr) graph_memory_.set_live(operation.block, operation.type == cudaGraphNodeTypeMemAlloc);
  admit_(work);
  Sequel sequel = device_work_.attach(operation, work, *driver_.stream_options(stream).label);
  if (operation.type == cudaGraphNodeTypeEventRecord && operation.event->shared)
    sequel = operation.event->shared->record();
  Fence done = driver_.submit(stream, std::move(work), std::move(waits), call_ns, std::move(sequel));
  if (operation.type == cudaGraphNodeTypeEventRecord) {
    operation.event->fence = done;
    operation.event->point = {};
  }
  return done;
}

}  // namespace warpsim::cuda
