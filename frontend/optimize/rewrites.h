// The rewrites that `optimize` can try, and a program's code with some of them made.
#pragma once

#include <memory>
#include <span>

#include "frontend/optimize/function_edit.h"

namespace warpsim {

struct Rewrite {
  std::string_view name;
  std::vector<void (*)(FunctionEdit&)> passes;
  u32 settings = 1;
  bool changes_results = false;
  bool stops_at_a_loss = false;  // each setting goes further than the last
  std::string_view summary;      // "f64 arithmetic in f32"
  std::string_view advice;       // how to get the same from the source, and what that takes for granted
  std::string_view needs;        // what a kernel lacks if nothing changes
};

// In the order in which they are tried.
std::span<const Rewrite> all_rewrites();

struct Code {
  using ModulePointer = std::shared_ptr<const ptx::Module>;

  std::map<u64, ModulePointer> modules;                      // by LaunchNote::module
  std::map<std::pair<u64, std::string>, u32> register_caps;  // by module and kernel
};

// Kernels of one module that share a function, and so are changed and judged together.
struct KernelGroup {
  u64 module = 0;
  std::string name;
  std::map<u32, FunctionFacts> functions;  // by index into Module::functions
};

using GroupRequests = std::map<const KernelGroup*, PassRequest>;

struct RewrittenCode {
  Code code;
  std::map<const KernelGroup*, PassResult> results;  // of the groups that changed
};

RewrittenCode rewrite_code(const Code& code, const Rewrite& rewrite, const GroupRequests& requests);

}  // namespace warpsim
