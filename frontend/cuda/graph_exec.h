// An executable graph: its own copy of a graph, and a plan of streams and waits that each launch follows.
#pragma once

#include "frontend/cuda/streams.h"

namespace warpsim::cuda {

class GraphExec {
 public:
  // The graph must have no cycle. The driver and the memory must outlive this.
  GraphExec(Driver& driver, GraphMemory& memory, Graph& graph, u64 flags, u32 device);
  GraphExec(const GraphExec&) = delete;
  GraphExec& operator=(const GraphExec&) = delete;
  ~GraphExec();

  u64 flags() const { return flags_; }
  Graph& graph() const { return *graph_; }
  // Its copy of a node of the graph that it was made from, or of one of that graph's children.
  Node& node_for(const Node& original) const;

  void launch(Streams& streams, Stream& stream);

 private:
  // Branches run side by side in lanes. Lane 0 is the stream of the launch, and the others are streams of its own.
  struct Step {
    const Node* node;  // null for a step that only joins a graph's branches
    u32 lane;
    std::vector<u32> after;  // earlier steps
  };
  u32 plan(const Graph& graph, u32 lane, u32 start);
  u32 add_step(Step step);
  void prepare_memory();

  Driver& driver_;
  GraphMemory& memory_;
  std::shared_ptr<Graph> graph_;
  u64 flags_;
  u32 device_;                            // of its own streams
  std::unordered_map<u64, Node*> nodes_;  // by the ids of their originals
  std::vector<Step> steps_;               // the first stands for the launch itself
  std::vector<const Node*> memory_nodes_;
  std::vector<u32> side_streams_;
  Fence last_launch_;
};

// A node that lies on or behind a cycle, in the graph or a child; null if there is none.
const Node* find_cycle(const Graph& graph);

}  // namespace warpsim::cuda
