// One thing that a stream does, or that a graph's node stands for.
#pragma once

#include <vector_types.h>

#include "frontend/cuda/attributes.h"
#include "sim/host/work.h"

namespace warpsim::cuda {

class Graph;
struct Event;
struct GraphBlock;
struct RuntimeView;

// What a conditional handle stands for. Kernels set it, and one node reads it.
struct Condition {
  u32 value = 0;
  bool is_reset = false;  // to `initial`, at each launch of its graph
  u32 initial = 0;
  std::weak_ptr<const Graph> graph;  // that it was made for, which holds its node at some depth
  bool has_node = false;
  cudaGraphConditionalNodeType type = cudaGraphCondTypeIf;
  std::vector<cudaGraph_t> bodies;  // as the program was given them
};

// A launch, as the program described it.
struct KernelCall {
  const void* function = nullptr;
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
  Attributes attributes;
};

struct Operation {
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  Work work;
  std::shared_ptr<Event> event;                  // to record or wait for
  std::vector<std::shared_ptr<Graph>> children;  // one to run, or the bodies that the condition chooses from
  std::shared_ptr<Condition> condition;
  std::shared_ptr<GraphBlock> block;                // to allocate or free
  std::shared_ptr<const RuntimeView> runtime_view;  // of a kernel that calls the device runtime
  u64 depth = 0;                  // of a launch from the device: how many such launches cannot end before it does
  std::optional<double> call_ns;  // what queueing it costs the host, if not what a call usually does
  // What the program gave, for when it asks or changes a part.
  std::variant<std::monostate, KernelCall, cudaMemcpy3DParms, cudaHostNodeParams> given;

  KernelCall& call() { return std::get<KernelCall>(given); }
  const KernelCall& call() const { return std::get<KernelCall>(given); }
};

}  // namespace warpsim::cuda
