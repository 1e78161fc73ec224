// Which of a PyTorch program's operators asked for a launch, and how the launch's time was found.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "frontend/report/finding.h"

namespace warpsim {

struct OperatorCall {
  std::string name;    // "addmm"
  std::string module;  // "GPT.blocks.3.mlp" or "GPT.blocks.3 (Block)"; or an optimizer's class, or empty
  SourceLine source;   // the innermost outside PyTorch. For a backward call, both are those of its forward one.
  bool is_backward = false;
  auto operator<=>(const OperatorCall&) const = default;
};

// A call, with what the rules about whole runs need to know of it.
struct LaunchOrigin {
  OperatorCall call;
  bool continues_chain = false;  // it is elementwise, and reads what the elementwise operator before it wrote
  std::string slow_product;      // the shape of a product that could use the tensor cores fully, and why it does not
  OperatorCall after_wait;       // the call that has just made the host wait for the GPU; nameless if none has
  auto operator<=>(const LaunchOrigin&) const = default;
};

enum class TimedBy : u8 { own_ptx, stand_in, traffic };
constexpr auto kTimedByNames = std::to_array<std::string_view>({"own_ptx", "stand_in", "traffic"});
using TimeByWay = std::array<double, kTimedByNames.size()>;

inline TimedBy timed_by(std::string_view kernel, bool is_stand_in) {
  return !is_stand_in ? TimedBy::own_ptx : kernel == "traffic" ? TimedBy::traffic : TimedBy::stand_in;
}

struct OperatorTotal {
  OperatorCall call;  // launches that no operator asked for go by their kernel's name
  u64 launches = 0;
  TimeByWay ns_by_way{};
  size_t longest = 0;  // as in KernelTotal
  double longest_ns = -1;

  double ns() const { return ns_by_way[0] + ns_by_way[1] + ns_by_way[2]; }
};

}  // namespace warpsim
