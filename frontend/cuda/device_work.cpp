#include "frontend/cuda/device_work.h"

#include <algorithm>

#include "frontend/cuda/grid_runtime.h"

namespace warpsim::cuda {

namespace {

// The place among its bodies of the one that a node is to run, which may lie past the last.
u32 chosen_body(const Condition& condition) {
  if (condition.type == cudaGraphCondTypeSwitch) return condition.value;
  return condition.value != 0 ? 0 : 1;
}

}  // namespace

DeviceWork::~DeviceWork() {
  for (const u64 address : buffers_) driver_.release_pooled(address);
}

Sequel DeviceWork::attach(const Operation& operation, Work& work, u32 label) {
  if (operation.condition == nullptr) return operation.runtime_view ? sequel_of(operation, work, label) : nullptr;
  // The program may change the executable graph before this launch of it has run.
  Operation as_it_is = operation;
  for (std::shared_ptr<Graph>& body : as_it_is.children) body = body->clone();
  return sequel_of(as_it_is, work, label);
}

Sequel DeviceWork::sequel_of(const Operation& operation, Work& work, u32 label) {
  if (operation.runtime_view != nullptr) return attach_runtime(std::get<Launch>(work), operation, *this, label);
  if (operation.children.empty()) return nullptr;
  return [this, label, condition = operation.condition, bodies = operation.children,
          is_first = true](double now_ns) mutable -> Fence {
    const bool was_first = std::exchange(is_first, false);
    if (condition == nullptr) return was_first ? spawn_graph(*bodies[0], label, now_ns) : nullptr;
    if (!was_first && condition->type != cudaGraphCondTypeWhile) return nullptr;
    const HostConfig& host = driver_.config().host;
    const double chosen_ns = now_ns + (was_first ? host.condition_ns : 0);
    if (const u32 chosen = chosen_body(*condition); chosen < bodies.size())
      return spawn_graph(*bodies[chosen], label, chosen_ns + host.body_ns);
    return was_first ? passed_at(chosen_ns) : nullptr;
  };
}

Fence DeviceWork::spawn(const Operation& operation, u32 label, std::vector<Fence> waits, SpawnTime time,
                        std::function<void(double now_ns)> then) {
  Work work = operation.work;
  admit_(work);
  Sequel sequel = sequel_of(operation, work, label);
  if (then) {
    sequel = [first = std::move(sequel), then = std::move(then)](double now_ns) {
      Fence next = first ? first(now_ns) : nullptr;
      if (next == nullptr) then(now_ns);
      return next;
    };
  }
  return driver_.spawn(label, std::move(work), std::move(waits), time, std::move(sequel));
}

Fence DeviceWork::spawn_graph(const Graph& graph, u32 label, double start_ns) {
  const HostConfig& host = driver_.config().host;
  std::unordered_map<const Node*, Fence> done;
  std::vector<Fence> ends;
  for (const Node* node : graph.in_order()) {
    std::vector<Fence> waits(node->dependencies.size());
    std::ranges::transform(node->dependencies, waits.begin(), [&done](const Edge& edge) { return done.at(edge.node); });
    Operation operation = node->enabled ? node->operation : Operation{};
    SpawnTime time{start_ns};
    if (auto* launch = std::get_if<Launch>(&operation.work)) {
      launch->in_graph = has_head_start(*node);
      time.after_waits_ns = -host.overlap_ns - (launch->in_graph ? host.graph_overlap_ns : 0);
    }
    done[node] = spawn(operation, label, std::move(waits), time);
    if (node->dependents.empty()) ends.push_back(done[node]);
  }
  return driver_.spawn(label, Marker{}, std::move(ends), {start_ns});
}

u64 DeviceWork::take_buffer(u64 bytes) {
  bytes = std::max<u64>(bytes, 1);
  if (const auto spare = spare_buffers_.extract(bytes)) return spare.mapped();
  const u64 address = buffers_.emplace_back(driver_.allocate_pooled(bytes, RegionKind::device, 0));
  driver_.open_to(address, kAllDevices);
  // The padding between parameters is never written.
  driver_.memory().mark_written(address, bytes);
  return address;
}

void DeviceWork::return_buffer(u64 address) { spare_buffers_.emplace(driver_.memory().find(address)->bytes, address); }

u64 DeviceWork::address_of_text(const std::string& text) {
  u64& address = texts_[text];
  if (address != 0) return address;
  address = take_buffer(text.size() + 1);
  std::copy_n(text.c_str(), text.size() + 1, driver_.memory().find(address)->host);
  return address;
}

}  // namespace warpsim::cuda
