// Graphs: their nodes and edges.
#pragma once

#include <list>
#include <span>
#include <unordered_set>

#include "frontend/cuda/operation.h"
#include "frontend/cuda/status.h"
#include "frontend/cuda/user_objects.h"

namespace warpsim::cuda {

struct Node;

// An edge, seen from one end. Whatever its data say, the later node waits for the whole of the earlier one.
struct Edge {
  Node* node = nullptr;
  cudaGraphEdgeData data{};
};

struct Node {
  Operation operation;
  Graph* graph = nullptr;
  u64 id = 0;
  u64 original = 0;  // the id of the node that it is a copy of, if any
  std::vector<Edge> dependencies;
  std::vector<Edge> dependents;
  bool enabled = true;
  std::vector<void*> argument_pointers;  // what cudaGraphKernelNodeGetParams last gave out
};

class Graph : public std::enable_shared_from_this<Graph> {
 public:
  Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  // These check a handle. A child graph's is as good as any other.
  static Graph& of(const void* handle);
  static Node& node_of(const void* handle);

  u64 id() const { return id_; }
  // In the order in which they were added.
  const std::list<Node>& nodes() const { return nodes_; }
  std::list<Node>& nodes() { return nodes_; }
  Node& add(Operation operation, std::span<const Edge> dependencies);
  void remove(Node& node);
  void connect(Node& from, Node& to, cudaGraphEdgeData data);
  void disconnect(Node& from, Node& to);
  // Each after all that it depends on. Nodes on or behind a cycle are left out.
  std::vector<const Node*> in_order() const;

  std::shared_ptr<Graph> clone() const;
  // For a clone: the copy of that node. Null if there is none.
  Node* copy_of(const Node& original) const;

  // One that allocates or frees memory can lose no part, and has at most one executable graph at a time.
  bool has_memory_nodes() const { return has_memory_nodes_; }
  // Such a graph, one with conditions and a conditional node's body cannot be cloned, or instantiated twice.
  bool is_unique() const { return has_memory_nodes_ || is_body || !conditions.empty(); }
  std::weak_ptr<const Graph> instance;

  std::vector<std::shared_ptr<Condition>> conditions;  // that were made for it
  bool is_body = false;
  UserReferences user_references;

  // Visits it, and the graphs of its nodes at any depth.
  void for_each_graph(const std::function<void(const Graph&)>& visit) const;

 private:
  void note_memory(const Operation& operation);
  void claim(Condition& condition) const;

  u64 id_;
  std::list<Node> nodes_;
  std::unordered_map<u64, Node*> copies_;  // by the ids of their originals
  bool has_memory_nodes_ = false;
  std::unordered_set<const GraphBlock*> freed_;
};

inline cudaGraph_t handle_of(const Graph* graph) { return reinterpret_cast<cudaGraph_t>(const_cast<Graph*>(graph)); }
inline cudaGraphNode_t handle_of(const Node* node) {
  return reinterpret_cast<cudaGraphNode_t>(const_cast<Node*>(node));
}

// A kernel's set-up hides further behind other kernels of its graph, but not behind a copy or a memset.
bool has_head_start(const Node& node);

// From two arrays of the program's. `data` may be null.
std::vector<Edge> edges_to(const cudaGraphNode_t* nodes, const cudaGraphEdgeData* data, size_t count);

inline bool is_plain(const cudaGraphEdgeData& data) { return data.from_port == 0 && data.type == 0; }

// Whether a node of the one type may depend on one of the other in that way.
bool is_valid_edge(cudaGraphNodeType from, cudaGraphNodeType to, const cudaGraphEdgeData& data);

}  // namespace warpsim::cuda
