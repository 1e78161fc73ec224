// Graphs as wholes: their shape, and what the program can ask of it.
#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "frontend/cuda/api/entry.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

// With no array of nodes it counts; with one it fills as much as fits.
void list(const std::vector<Edge>& edges, cudaGraphNode_t* nodes, cudaGraphEdgeData* data, size_t* count) {
  if (nodes == nullptr) {
    require(data == nullptr);
    at(count) = edges.size();
    return;
  }
  require(at(count) != 0);
  require(data != nullptr || std::ranges::all_of(edges, is_plain, &Edge::data), cudaErrorLossyQuery);
  for (size_t i = 0; i < *count; ++i) {
    const Edge edge = i < edges.size() ? edges[i] : Edge{};
    nodes[i] = handle_of(edge.node);
    if (data != nullptr) data[i] = edge.data;
  }
  *count = std::min(*count, edges.size());
}

cudaError_t list_nodes(cudaGraph_t graph, bool only_roots, cudaGraphNode_t* nodes, size_t* count) {
  return call([&](Context&) {
    std::vector<Edge> found;
    for (Node& node : Graph::of(graph).nodes()) {
      if (!only_roots || node.dependencies.empty()) found.push_back({&node});
    }
    list(found, nodes, nullptr, count);
  });
}

std::string label_of(const Operation& operation, bool in_detail) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"kernel", "memcpy", "memset", "host", "graph", "empty", "wait", "record",
                                       "signal", "wait", "allocate", "free", "memory operations", "conditional"});
  std::string label(kNames.at(operation.type));
  if (const auto* launch = std::get_if<Launch>(&operation.work)) {
    const auto shape = [](const Dim3& size) { return fmt::format("({}, {}, {})", size.x, size.y, size.z); };
    label = launch->program->kernel->name;
    if (in_detail)
      label += fmt::format("<<<{}, {}, {}>>>", shape(launch->grid), shape(launch->block), launch->dynamic_shared_bytes);
  }
  if (!in_detail) return label;
  if (const auto* copy = std::get_if<Copy>(&operation.work)) {
    label +=
        fmt::format(" of {} bytes from {:#x} to {:#x}", copy->extent.bytes(), copy->from.address, copy->to.address);
  }
  if (const auto* fill = std::get_if<Memset>(&operation.work)) {
    label += fmt::format(" of {} bytes at {:#x} to {}", fill->extent.bytes(), fill->to.address, fill->value);
  }
  if (operation.block != nullptr)
    label += fmt::format(" {} bytes at {:#x}", operation.block->bytes, operation.block->address);
  return label;
}

std::string dot_text(const Graph& graph, bool in_detail) {
  std::string text;
  for (const Node& node : graph.nodes()) {
    text += fmt::format("  n{} [label=\"{}\"];\n", node.id, label_of(node.operation, in_detail));
    for (const Edge& edge : node.dependencies) text += fmt::format("  n{} -> n{};\n", edge.node->id, node.id);
    for (const std::shared_ptr<Graph>& child : node.operation.children)
      text += fmt::format("  subgraph cluster_{} {{\n{}  }}\n", child->id(), dot_text(*child, in_detail));
  }
  return text;
}

}  // namespace

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return call([&](Context& c) {
    require(flags == 0);
    c.state().graphs.adopt(graph, std::make_shared<Graph>());
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return call([&](Context& c) {
    require(!Graph::of(graph).is_unique(), cudaErrorNotSupported);
    c.state().graphs.adopt(clone, Graph::of(graph).clone());
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call([&](Context& c) {
    require(c.state().graphs.contains(graph));
    c.state().graphs.remove(graph);
  });
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t owner, unsigned value,
                                             unsigned flags) {
  return call([&](Context& c) {
    Graph& graph = Graph::of(owner);
    require(has_only(flags, cudaGraphCondAssignDefault));
    graph.conditions.push_back(
        c.streams().device_work().conditions.add(handle, value, flags != 0, value, graph.weak_from_this()));
  });
}

// Any flag adds the nodes' parameters.
cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned flags) {
  return call([&](Context&) {
    const std::string text = "digraph {\n" + dot_text(Graph::of(graph), flags != 0) + "}\n";
    std::ofstream file(&at(path));
    require(static_cast<bool>(file << text << std::flush), cudaErrorOperatingSystem);
  });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t handle) {
  return call([&](Context&) {
    Node& node = Graph::node_of(handle);
    node.graph->remove(node);
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* found, cudaGraphNode_t node, cudaGraph_t clone) {
  return call([&](Context&) { at(found) = handle_of(&at(Graph::of(clone).copy_of(Graph::node_of(node)))); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return list_nodes(graph, false, nodes, count);
}
cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return list_nodes(graph, true, nodes, count);
}

cudaError_t warpsim::cuda::get_neighbours(cudaGraphNode_t handle, bool dependents, cudaGraphNode_t* nodes,
                                          cudaGraphEdgeData* data, size_t* count) {
  return call([&](Context&) {
    const Node& node = Graph::node_of(handle);
    list(dependents ? node.dependents : node.dependencies, nodes, data, count);
  });
}

cudaError_t warpsim::cuda::get_edges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                                     cudaGraphEdgeData* data, size_t* count) {
  return call([&](Context&) {
    require((from == nullptr) == (to == nullptr));
    std::vector<Edge> sources;
    std::vector<Edge> targets;
    for (Node& node : Graph::of(graph).nodes()) {
      sources.insert(sources.end(), node.dependencies.begin(), node.dependencies.end());
      targets.resize(sources.size(), {&node});
    }
    size_t room = at(count);
    list(sources, from, data, &room);
    list(targets, to, nullptr, count);
  });
}

cudaError_t warpsim::cuda::set_edges(cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     const cudaGraphEdgeData* data, size_t count, bool present) {
  return call([&](Context&) {
    Graph& graph = Graph::of(handle);
    const std::vector<Edge> sources = edges_to(from, data, count);
    const std::vector<Edge> targets = edges_to(to, nullptr, count);
    for (size_t i = 0; i < count; ++i) {
      if (present) {
        graph.connect(*sources[i].node, *targets[i].node, sources[i].data);
      } else {
        graph.disconnect(*sources[i].node, *targets[i].node);
      }
    }
  });
}
