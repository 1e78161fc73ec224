// Graphs, and the operations that they and streams are made of.
#pragma once

#include "frontend/cuda/code.h"

namespace warpsim::cuda {

class Graph;
struct Event;

// A graph's memory keeps its address from launch to launch, so it is mapped once, and allocation only marks it live.
struct GraphMemory {
  u64 address = 0;
  u64 bytes = 0;
  bool live = false;
};

struct Operation {
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  Work work;
  std::shared_ptr<Event> event;         // to record or wait for
  std::shared_ptr<Graph> child;         // to run
  std::shared_ptr<GraphMemory> memory;  // to allocate or free
  // What the program gave, for when it asks.
  const void* function = nullptr;
  void* user_data = nullptr;
  std::vector<void*> argument_pointers;
};

struct Node {
  Operation operation;
  Graph* graph = nullptr;
  u64 id = 0;  // kept by clones
  std::vector<Node*> dependencies;
  bool enabled = true;
};

class Graph {
 public:
  Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  // These check a handle. A child graph's is as good as any other.
  static Graph& of(const void* handle);
  static Node& node_of(const void* handle);

  const std::vector<std::unique_ptr<Node>>& nodes() const { return nodes_; }
  Node& add(Operation operation, std::vector<Node*> dependencies);
  void remove(const Node& node);
  std::shared_ptr<Graph> clone() const;
  // The node here, or in a child graph, that is a clone of that one. Null if there is none.
  Node* counterpart(const Node& original) const;
  // Each after all that it depends on. Fails on a cycle.
  std::vector<const Node*> in_order() const;
  // Whether the two differ in nothing but their nodes' parameters.
  bool has_shape_of(const Graph& other) const;

 private:
  std::vector<std::unique_ptr<Node>> nodes_;
};

struct GraphExec {
  std::shared_ptr<Graph> graph;
  u64 flags = 0;
  std::vector<u32> side_streams;  // for branches that can run at the same time
  Fence last_launch;
};

}  // namespace warpsim::cuda
