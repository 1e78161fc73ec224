#include "frontend/cuda/graph.h"

#include <algorithm>
#include <map>

#include "frontend/cuda/graph_memory.h"

namespace warpsim::cuda {

namespace {

// Every graph and node that exists, so that handles can be checked.
struct Registry {
  std::unordered_set<const void*> graphs;
  std::unordered_map<const void*, std::list<Node>::iterator> nodes;
  u64 next_id = 1;
};

// Never destroyed, since a program's own destructors may still use graphs.
Registry& registry() {
  static auto* const all = new Registry;
  return *all;
}

bool has_edge(const Node& from, const Node& to) {
  // The shorter list keeps a wide fork or join from costing quadratic time.
  const bool forwards = from.dependents.size() < to.dependencies.size();
  return std::ranges::count(forwards ? from.dependents : to.dependencies, forwards ? &to : &from, &Edge::node) != 0;
}

void erase_edge(std::vector<Edge>& edges, const Node& other) {
  edges.erase(std::ranges::find(edges, &other, &Edge::node));
}

void add_edge(Node& from, Node& to, const cudaGraphEdgeData& data) {
  from.dependents.push_back({&to, data});
  to.dependencies.push_back({&from, data});
}

}  // namespace

bool is_valid_edge(cudaGraphNodeType from, cudaGraphNodeType to, const cudaGraphEdgeData& data) {
  if (data.to_port != 0 || std::ranges::any_of(data.reserved, std::identity{})) return false;
  if (data.type == cudaGraphDependencyTypeProgrammatic) {
    return from == cudaGraphNodeTypeKernel && to == cudaGraphNodeTypeKernel &&
           data.from_port <= cudaGraphKernelNodePortLaunchCompletion;
  }
  return data.type == cudaGraphDependencyTypeDefault &&
         (data.from_port == 0 ||
          (from == cudaGraphNodeTypeKernel && data.from_port == cudaGraphKernelNodePortLaunchCompletion));
}

bool has_head_start(const Node& node) {
  return std::ranges::none_of(node.dependencies, [](const Edge& edge) {
    return edge.node->operation.type == cudaGraphNodeTypeMemset || edge.node->operation.type == cudaGraphNodeTypeMemcpy;
  });
}

std::vector<Edge> edges_to(const cudaGraphNode_t* nodes, const cudaGraphEdgeData* data, size_t count) {
  require(count == 0 || nodes != nullptr);
  std::vector<Edge> edges(count);
  for (size_t i = 0; i < count; ++i)
    edges[i] = {&Graph::node_of(nodes[i]), data != nullptr ? data[i] : cudaGraphEdgeData{}};
  return edges;
}

Graph::Graph() : id_(registry().next_id++) { registry().graphs.insert(this); }

Graph::~Graph() {
  registry().graphs.erase(this);
  for (const Node& node : nodes_) registry().nodes.erase(&node);
}

Graph& Graph::of(const void* handle) {
  require(registry().graphs.contains(handle));
  return *static_cast<Graph*>(const_cast<void*>(handle));
}

Node& Graph::node_of(const void* handle) {
  const auto found = registry().nodes.find(handle);
  require(found != registry().nodes.end());
  return *found->second;
}

// A block is freed either once by the graph that allocates it, or by others.
void Graph::note_memory(const Operation& operation) {
  has_memory_nodes_ |= std::ranges::any_of(operation.children, &Graph::has_memory_nodes);
  if (operation.block == nullptr) return;
  GraphBlock& block = *operation.block;
  if (operation.type == cudaGraphNodeTypeMemAlloc) {
    block.graph = id_;
    block.is_freed_by_own_graph = false;
    freed_.erase(&block);
  } else {
    require(!block.is_freed_by_own_graph && freed_.insert(&block).second);
    block.is_freed_by_own_graph = block.graph == id_;
  }
  has_memory_nodes_ = true;
}

void Graph::claim(Condition& condition) const {
  const std::shared_ptr<const Graph> owner = condition.graph.lock();
  bool is_within_owner = owner.get() == this;
  if (owner != nullptr && !is_within_owner)
    owner->for_each_graph([&](const Graph& part) { is_within_owner |= &part == this; });
  require(is_within_owner);
  condition.has_node = true;
}

Node& Graph::add(Operation operation, std::span<const Edge> dependencies) {
  std::unordered_set<const Node*> seen;
  for (const auto& [from, data] : dependencies) {
    require(node_of(from).graph == this && is_valid_edge(from->operation.type, operation.type, data));
    require(dependencies.size() == 1 || seen.insert(from).second);
  }
  note_memory(operation);
  if (operation.condition != nullptr) claim(*operation.condition);
  Node& node = nodes_.emplace_back(Node{std::move(operation), this, registry().next_id++});
  registry().nodes.emplace(&node, std::prev(nodes_.end()));
  for (const auto& [from, data] : dependencies) add_edge(*from, node, data);
  return node;
}

void Graph::remove(Node& node) {
  require(!has_memory_nodes_, cudaErrorNotSupported);
  for (const Edge& edge : node.dependencies) erase_edge(edge.node->dependents, node);
  for (const Edge& edge : node.dependents) erase_edge(edge.node->dependencies, node);
  copies_.erase(node.original);
  if (node.operation.condition != nullptr) node.operation.condition->has_node = false;
  nodes_.erase(registry().nodes.extract(&node).mapped());
}

void Graph::connect(Node& from, Node& to, cudaGraphEdgeData data) {
  require(from.graph == this && to.graph == this && &from != &to && !has_edge(from, to) &&
          is_valid_edge(from.operation.type, to.operation.type, data));
  add_edge(from, to, data);
}

void Graph::disconnect(Node& from, Node& to) {
  require(!has_memory_nodes_, cudaErrorNotSupported);
  require(from.graph == this && has_edge(from, to));
  erase_edge(from.dependents, to);
  erase_edge(to.dependencies, from);
}

std::vector<const Node*> Graph::in_order() const {
  std::unordered_map<const Node*, size_t> unmet;
  std::map<u64, const Node*> ready;  // the oldest goes first
  for (const Node& node : nodes_) {
    unmet[&node] = node.dependencies.size();
    if (node.dependencies.empty()) ready.emplace(node.id, &node);
  }
  std::vector<const Node*> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).mapped());
    for (const Edge& edge : order.back()->dependents) {
      if (--unmet[edge.node] == 0) ready.emplace(edge.node->id, edge.node);
    }
  }
  return order;
}

std::shared_ptr<Graph> Graph::clone() const {
  auto graph = std::make_shared<Graph>();
  graph->has_memory_nodes_ = has_memory_nodes_;
  graph->conditions = conditions;
  graph->user_references = user_references;
  for (const Node& node : nodes_) {
    Node& copy = graph->add({}, {});
    copy.operation = node.operation;
    for (std::shared_ptr<Graph>& child : copy.operation.children) child = child->clone();
    copy.enabled = node.enabled;
    copy.original = node.id;
    graph->copies_.emplace(node.id, &copy);
  }
  for (const Node& node : nodes_) {
    for (const auto& [from, data] : node.dependencies) add_edge(*graph->copy_of(*from), *graph->copy_of(node), data);
  }
  return graph;
}

void Graph::for_each_graph(const std::function<void(const Graph&)>& visit) const {
  visit(*this);
  for (const Node& node : nodes_) {
    for (const std::shared_ptr<Graph>& child : node.operation.children) child->for_each_graph(visit);
  }
}

Node* Graph::copy_of(const Node& original) const {
  const auto found = copies_.find(original.id);
  return found != copies_.end() ? found->second : nullptr;
}

}  // namespace warpsim::cuda
