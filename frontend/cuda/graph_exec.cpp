#include "frontend/cuda/graph_exec.h"

#include <algorithm>
#include <map>

namespace warpsim::cuda {

namespace {

constexpr u32 kMostSideStreams = 31;
constexpr u32 kNoLane = ~0U;

// What begins a launch.
Work resetting(std::vector<std::shared_ptr<Condition>> conditions) {
  if (conditions.empty()) return Marker{};
  const auto reset = [conditions = std::move(conditions)](u32 /*stream*/) {
    for (const std::shared_ptr<Condition>& condition : conditions) {
      if (condition->is_reset) condition->value = condition->initial;
    }
    return true;
  };
  return HostCall{reset, false};
}

// What ends it. The references go when it does.
Work holding(std::vector<UserReferences> references) {
  if (references.empty()) return Marker{};
  return HostCall{[references = std::move(references)](u32 /*stream*/) { return true; }, false};
}

}  // namespace

const Node* find_cycle(const Graph& graph) {
  const std::vector<const Node*> order = graph.in_order();
  const std::unordered_set<const Node*> ordered(order.begin(), order.end());
  for (const Node& node : graph.nodes()) {
    if (!ordered.contains(&node)) return &node;
    for (const std::shared_ptr<Graph>& child : node.operation.children) {
      if (find_cycle(*child) != nullptr) return &node;
    }
  }
  return nullptr;
}

GraphExec::GraphExec(Driver& driver, GraphMemory& memory, Graph& graph, u64 flags, u32 device)
    : driver_(driver), memory_(memory), graph_(graph.clone()), flags_(flags), device_(device) {
  require(!graph.is_unique() || graph.instance.expired(), cudaErrorNotSupported);
  graph.instance = graph_;
  graph_->for_each_graph([this](const Graph& part) {
    for (const Node& node : part.nodes()) nodes_.emplace(node.original, &Graph::node_of(&node));
  });
  plan(*graph_, 0, add_step({}));
}

GraphExec::~GraphExec() {
  for (const u32 stream : side_streams_) driver_.destroy_stream(stream);
}

Node& GraphExec::node_for(const Node& original) const {
  const auto found = nodes_.find(original.id);
  require(found != nodes_.end());
  return *found->second;
}

u32 GraphExec::add_step(Step step) {
  if (step.lane > side_streams_.size())
    side_streams_.push_back(driver_.create_stream({.blocking = false, .device = device_}));
  steps_.push_back(std::move(step));
  return static_cast<u32>(steps_.size() - 1);
}

// A node follows one of its dependencies in that one's lane where it can, and otherwise opens a lane. Returns the step
// that ends the graph.
u32 GraphExec::plan(const Graph& graph, u32 lane, u32 start) {
  std::unordered_map<const Node*, u32> ends;  // the step that ends each node
  std::map<u32, u32> last_in_lane;
  u32 branches = 0;
  for (const Node* node : graph.in_order()) {
    std::vector<u32> after;
    u32 own_lane = ends.empty() ? lane : kNoLane;
    for (const Edge& edge : node->dependencies) {
      const u32 before = after.emplace_back(ends.at(edge.node));
      if (own_lane == kNoLane && last_in_lane.at(steps_[before].lane) == before) own_lane = steps_[before].lane;
    }
    if (after.empty()) after.push_back(start);
    if (own_lane == kNoLane) own_lane = 1 + branches++ % kMostSideStreams;
    u32 end = add_step({node, own_lane, std::move(after)});
    if (node->operation.block != nullptr) memory_nodes_.push_back(node);
    if (node->operation.type == cudaGraphNodeTypeGraph) end = plan(*node->operation.children[0], own_lane, end);
    ends[node] = last_in_lane[own_lane] = end;
  }
  Step join{nullptr, lane};
  for (const auto& [any_lane, last] : last_in_lane) join.after.push_back(last);
  return add_step(std::move(join));
}

// What it allocates must not be live, and what it frees must be. It needs room for the most that is live at once.
void GraphExec::prepare_memory() {
  std::unordered_set<const GraphBlock*> seen;
  std::map<u32, std::pair<s64, s64>> needs;  // by device: the bytes so far, and their most
  for (const Node* node : memory_nodes_) {
    const std::shared_ptr<GraphBlock>& block = node->operation.block;
    const bool allocates = node->operation.type == cudaGraphNodeTypeMemAlloc;
    if (seen.insert(block.get()).second) {
      if (allocates && (flags_ & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0) memory_.set_live(block, false);
      require(memory_.is_live(block->address) != allocates);
    }
    auto& [bytes, most_bytes] = needs[block->device];
    bytes += (allocates ? 1 : -1) * static_cast<s64>(block->bytes);
    most_bytes = std::max(most_bytes, bytes);
  }
  for (const auto& [device, need] : needs) memory_.reserve(need.second, device);
}

void GraphExec::launch(Streams& streams, Stream& stream) {
  if (!memory_nodes_.empty()) prepare_memory();
  const HostConfig& host = driver_.config().host;
  const bool keeps_priorities = (flags_ & cudaGraphInstantiateFlagUseNodePriority) != 0;
  const Operation nothing;
  std::vector<Fence> done(steps_.size());
  std::vector<std::shared_ptr<Condition>> conditions;
  std::vector<UserReferences> references;
  graph_->for_each_graph([&](const Graph& part) {
    conditions.insert(conditions.end(), part.conditions.begin(), part.conditions.end());
    if (!part.user_references.empty()) references.push_back(part.user_references);
  });
  done[0] = streams.submit(stream.id, nothing, resetting(std::move(conditions)), {last_launch_}, host.launch_call_ns);
  for (size_t i = 1; i < steps_.size(); ++i) {
    const auto& [node, lane, after] = steps_[i];
    std::vector<Fence> waits(after.size());
    std::ranges::transform(after, waits.begin(), [&done](u32 step) { return done[step]; });
    const Operation& operation = node != nullptr && node->enabled ? node->operation : nothing;
    Work work = i + 1 == steps_.size() ? holding(references) : operation.work;
    if (auto* kernel = std::get_if<Launch>(&work); kernel != nullptr) {
      kernel->in_graph = has_head_start(*node);
      if (!keeps_priorities) kernel->priority = stream.attributes.priority();
    }
    done[i] = streams.submit(lane == 0 ? stream.id : side_streams_[lane - 1], operation, std::move(work),
                             std::move(waits), node != nullptr ? host.graph_node_ns : 0);
  }
  stream.last = last_launch_ = done.back();
}

}  // namespace warpsim::cuda
