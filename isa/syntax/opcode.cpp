#include "isa/syntax/opcode.h"

#include <algorithm>
#include <array>

namespace warpsim::ptx {
namespace {

// clang-format off
constexpr auto kOpcodeNames = std::to_array<std::string_view>({
    "",
    "add", "sub", "mul", "mad", "fma", "div", "rem", "abs", "neg", "min", "max", "addc", "subc", "madc", "mul24",
    "mad24", "sad", "dp4a", "dp2a",
    "rcp", "sqrt", "rsqrt", "sin", "cos", "tanh", "lg2", "ex2", "copysign", "testp",
    "and", "or", "xor", "not", "cnot", "lop3", "shl", "shr", "shf", "popc", "clz", "bfind", "fns", "brev", "bfe", "bfi",
    "bmsk", "szext", "prmt",
    "setp", "set", "selp", "slct", "cvt", "mov", "cvta", "isspacep", "mapa", "getctarank", "createpolicy",
    "vadd", "vadd2", "vadd4", "vsub", "vsub2", "vsub4", "vabsdiff", "vabsdiff2", "vabsdiff4", "vavrg2", "vavrg4",
    "vmin", "vmin2", "vmin4", "vmax", "vmax2", "vmax4", "vset", "vset2", "vset4", "vshl", "vshr", "vmad",
    "shfl", "vote", "match", "redux", "elect", "activemask", "movmatrix",
    "ld", "ldu", "st", "atom", "red", "prefetch", "prefetchu", "applypriority", "discard", "cp", "tensormap", "tex",
    "tld4", "txq", "suld", "sust", "suq",
    "bar", "barrier", "mbarrier", "membar", "fence", "griddepcontrol",
    "bra", "brx", "call", "ret", "exit", "trap", "brkpt", "nanosleep", "pmevent", "setmaxnreg", "clusterlaunchcontrol",
    "wmma", "mma", "wgmma", "ldmatrix", "stmatrix", "tcgen05",
    "istypep", "sured", "alloca", "stacksave", "stackrestore", "multimem",
});
// clang-format on
static_assert(kOpcodeNames[static_cast<size_t>(Opcode::multimem)] == "multimem");

}  // namespace

Opcode opcode_named(std::string_view name) {
  const auto* found = std::ranges::find(kOpcodeNames, name);
  return found != kOpcodeNames.end() ? static_cast<Opcode>(found - kOpcodeNames.begin()) : Opcode::unknown;
}

std::span<const std::string_view> opcode_names() { return kOpcodeNames; }

}  // namespace warpsim::ptx
