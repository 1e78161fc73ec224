#include "frontend/cuda/graph_update.h"

#include <algorithm>
#include <cstring>

namespace warpsim::cuda {

namespace {

using Pairs = std::vector<std::pair<Node*, const Node*>>;  // a node, and the one whose parameters it takes

// What is to change, once all of it has been found allowed.
struct Changes {
  Pairs nodes;
  std::vector<std::pair<Graph*, const Graph*>> graphs;
};

struct Refusal {
  cudaGraphExecUpdateResultInfo info;
};

void expect_same_shape(bool same, const Node* node = nullptr, const Node* dependency = nullptr) {
  if (!same) throw Refusal{{cudaGraphExecUpdateErrorTopologyChanged, handle_of(node), handle_of(dependency)}};
}

// As on the card: the nodes that nothing depends on are paired in the order in which they were added, and each pair's
// dependencies in the order of their edges.
void pair_nodes(Graph& graph, const Graph& fresh, u64 flags, Changes& changes) {
  changes.graphs.emplace_back(&graph, &fresh);
  expect_same_shape(graph.nodes().size() == fresh.nodes().size());
  std::unordered_map<const Node*, const Node*> partners;  // both ways
  Pairs own;
  const auto pair_up = [&](Node* old, const Node* node) {
    if (partners.contains(old) || partners.contains(node)) return partners[old] == node;
    partners[old] = node;
    partners[node] = old;
    own.emplace_back(old, node);
    return true;
  };

  const auto is_last = [](const Node& node) { return node.dependents.empty(); };
  auto last = graph.nodes().begin();
  for (const Node& node : fresh.nodes()) {
    if (!is_last(node)) continue;
    last = std::find_if(last, graph.nodes().end(), is_last);
    expect_same_shape(last != graph.nodes().end(), &node);
    pair_up(&*last++, &node);
  }
  expect_same_shape(std::none_of(last, graph.nodes().end(), is_last));

  for (size_t next = 0; next < own.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
    const auto [old, node] = own[next];
    expect_same_shape(old->dependencies.size() == node->dependencies.size(), node);
    for (size_t i = 0; i < node->dependencies.size(); ++i) {
      const Edge &before = old->dependencies[i], &now = node->dependencies[i];
      expect_same_shape(pair_up(before.node, now.node) && std::memcmp(&before.data, &now.data, sizeof now.data) == 0,
                        node, now.node);
    }
    const cudaGraphExecUpdateResult result = check_change(old->operation, node->operation, flags);
    if (result != cudaGraphExecUpdateSuccess) throw Refusal{{result, handle_of(node)}};
    for (size_t i = 0; i < node->operation.children.size(); ++i)
      pair_nodes(*old->operation.children[i], *node->operation.children[i], flags, changes);
    changes.nodes.emplace_back(old, node);
  }
}

// A memset of several rows keeps its shape, and one of a single row stays so.
bool can_replace(const Memset& old, const Memset& fresh) {
  if (old.extent.rows != fresh.extent.rows) return false;
  return old.extent.rows == 1 || (old.extent.row_bytes == fresh.extent.row_bytes &&
                                  old.to.row_pitch == fresh.to.row_pitch && old.value_bytes == fresh.value_bytes);
}

}  // namespace

cudaGraphExecUpdateResult check_change(const Operation& old, const Operation& fresh, u64 flags) {
  if (old.type != fresh.type) return cudaGraphExecUpdateErrorNodeTypeChanged;
  if (old.type == cudaGraphNodeTypeKernel) {
    const auto &before = std::get<Launch>(old.work), &now = std::get<Launch>(fresh.work);
    const bool keeps_priority = (flags & cudaGraphInstantiateFlagUseNodePriority) != 0;
    if (before.cooperative != now.cooperative || (keeps_priority && before.priority != now.priority)) {
      return cudaGraphExecUpdateErrorAttributesChanged;
    }
  }
  if (old.type == cudaGraphNodeTypeMemset && !can_replace(std::get<Memset>(old.work), std::get<Memset>(fresh.work))) {
    return cudaGraphExecUpdateErrorParametersChanged;
  }
  if (old.condition != nullptr &&
      (old.condition->type != fresh.condition->type || old.children.size() != fresh.children.size())) {
    return cudaGraphExecUpdateErrorParametersChanged;
  }
  return cudaGraphExecUpdateSuccess;
}

cudaGraphExecUpdateResultInfo update_graph(Graph& graph, const Graph& fresh, u64 flags) {
  Changes changes;
  try {
    pair_nodes(graph, fresh, flags, changes);
  } catch (const Refusal& refusal) {
    return refusal.info;
  }
  for (const auto& [old, node] : changes.nodes) {
    Operation operation = node->operation;
    operation.children = std::move(old->operation.children);
    old->operation = std::move(operation);
  }
  for (const auto& [old, other] : changes.graphs) {
    old->conditions = other->conditions;
    old->user_references = other->user_references;
  }
  return {cudaGraphExecUpdateSuccess};
}

}  // namespace warpsim::cuda
