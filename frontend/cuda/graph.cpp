#include "frontend/cuda/graph.h"

#include <algorithm>
#include <unordered_set>

namespace warpsim::cuda {

namespace {

struct Census {
  std::unordered_set<const void*> graphs;
  std::unordered_set<const void*> nodes;
  u64 next_node_id = 0;
};

// Never destroyed, since a program's own destructors may still use graphs.
Census& census() {
  static auto* const census = new Census;
  return *census;
}

// Each node's dependencies, by their places in the graph.
std::vector<std::vector<size_t>> edges_of(const Graph& graph) {
  std::unordered_map<const Node*, size_t> places;
  for (const auto& node : graph.nodes()) places.emplace(node.get(), places.size());
  std::vector<std::vector<size_t>> edges;
  for (const auto& node : graph.nodes()) {
    edges.emplace_back();
    for (const Node* dependency : node->dependencies) edges.back().push_back(places.at(dependency));
  }
  return edges;
}

}  // namespace

Graph::Graph() { census().graphs.insert(this); }

Graph::~Graph() {
  census().graphs.erase(this);
  for (const auto& node : nodes_) census().nodes.erase(node.get());
}

Graph& Graph::of(const void* handle) {
  require(census().graphs.contains(handle));
  return *static_cast<Graph*>(const_cast<void*>(handle));
}

Node& Graph::node_of(const void* handle) {
  require(census().nodes.contains(handle));
  return *static_cast<Node*>(const_cast<void*>(handle));
}

Node& Graph::add(Operation operation, std::vector<Node*> dependencies) {
  for (const Node* dependency : dependencies) require(dependency->graph == this);
  nodes_.push_back(
      std::make_unique<Node>(Node{std::move(operation), this, census().next_node_id++, std::move(dependencies)}));
  census().nodes.insert(nodes_.back().get());
  return *nodes_.back();
}

void Graph::remove(const Node& node) {
  census().nodes.erase(&node);
  for (const auto& other : nodes_) std::erase(other->dependencies, &node);
  std::erase_if(nodes_, [&node](const auto& other) { return other.get() == &node; });
}

std::shared_ptr<Graph> Graph::clone() const {
  auto copy = std::make_shared<Graph>();
  for (const auto& node : nodes_) {
    Node& twin = copy->add(node->operation, {});
    twin.id = node->id;
    if (twin.operation.child != nullptr) twin.operation.child = twin.operation.child->clone();
  }
  const auto edges = edges_of(*this);
  for (size_t i = 0; i < edges.size(); ++i) {
    for (const size_t place : edges[i]) copy->nodes_[i]->dependencies.push_back(copy->nodes_[place].get());
  }
  return copy;
}

Node* Graph::counterpart(const Node& original) const {
  for (const auto& node : nodes_) {
    if (node->id == original.id) return node.get();
    if (Node* inner = node->operation.child != nullptr ? node->operation.child->counterpart(original) : nullptr) {
      return inner;
    }
  }
  return nullptr;
}

std::vector<const Node*> Graph::in_order() const {
  const auto edges = edges_of(*this);
  std::vector<std::vector<size_t>> dependents(edges.size());
  std::vector<size_t> unmet(edges.size());
  std::set<size_t> ready;
  for (size_t i = 0; i < edges.size(); ++i) {
    for (const size_t place : edges[i]) dependents[place].push_back(i);
    unmet[i] = edges[i].size();
    if (unmet[i] == 0) ready.insert(i);
  }
  std::vector<const Node*> order;
  while (!ready.empty()) {
    const size_t next = ready.extract(ready.begin()).value();
    order.push_back(nodes_[next].get());
    for (const size_t dependent : dependents[next]) {
      if (--unmet[dependent] == 0) ready.insert(dependent);
    }
  }
  require(order.size() == nodes_.size());
  return order;
}

bool Graph::has_shape_of(const Graph& other) const {
  const auto type_of = [](const auto& node) { return node->operation.type; };
  return std::ranges::equal(nodes_, other.nodes_, {}, type_of, type_of) && edges_of(*this) == edges_of(other);
}

}  // namespace warpsim::cuda
