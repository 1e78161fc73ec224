// Lowers a few lines of PTX, and says what came of them.
#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "isa/lower/lower.h"
#include "isa/syntax/parser.h"
#include "tests/support/catch.h"

namespace warpsim {

// The body finds %r0 = %tid.x, %r1 = a parameter, %rd0 = a pointer, and %rd1 = %rd0 + 4 * %r0.
struct Source {
  std::string body;
  std::string directives = {};
  std::string globals = {};
  std::string target = "sm_90a";
};

inline std::shared_ptr<const ptx::Module> parse(const Source& source) {
  const std::string text = fmt::format(
      ".version 8.7\n.target {}\n.address_size 64\n{}\n.entry k(.param .u64 data, .param .u32 n) {} {{\n"
      ".reg .b32 %r<99>; .reg .f32 %f<99>; .reg .b64 %rd<9>; .reg .pred %p<9>;\n"
      "ld.param.u64 %rd0, [data]; ld.param.u32 %r1, [n]; cvta.to.global.u64 %rd0, %rd0; mov.u32 %r0, %tid.x;\n"
      "mul.wide.u32 %rd1, %r0, 4; add.s64 %rd1, %rd0, %rd1;\n{}\nret;\n}}\n",
      source.target, source.globals, source.directives, source.body);
  return std::make_shared<const ptx::Module>(ptx::parse({"k.ptx", text}));
}

inline u32 kernel_of(const ptx::Module& module) {
  return static_cast<u32>(std::ranges::find(module.functions, "k", &ptx::Function::name) - module.functions.begin());
}

class Lowered {
 public:
  explicit Lowered(const Source& source, const LowerOptions& options = {}) {
    const auto module = parse(source);
    program_ = lower(module, kernel_of(*module), {}, options);
  }
  Lowered(const Source& source, Optimisation optimisation) : Lowered(source, LowerOptions{optimisation}) {}

  const Program* operator->() const { return program_.get(); }
  const Program& operator*() const { return *program_; }

  size_t count(std::string_view name) const {
    return std::ranges::count(program_->machine, name, &MachineInstruction::name);
  }
  size_t count(Action action) const {
    return std::count_if(program_->ops.begin(), program_->ops.end() - 1,
                         [&](const Op& op) { return op.action == action; });
  }
  const Op& first(Action action) const {
    REQUIRE(count(action) != 0);
    return *std::ranges::find(program_->ops, action, &Op::action);
  }
  // The instructions with these names, in order.
  std::string order_of(std::initializer_list<std::string_view> names) const {
    std::string order;
    for (const MachineInstruction& instruction : program_->machine) {
      if (std::ranges::find(names, instruction.name) != names.end())
        order.append(order.empty() ? "" : " ").append(instruction.name);
    }
    return order;
  }
  // Whether the op runs nothing but steps before the first op of that action.
  bool leads_to(u32 op, Action action) const {
    while (program_->ops.at(op).action == Action::nothing || program_->ops[op].action == Action::compute) ++op;
    return program_->ops[op].action == action;
  }

 private:
  std::shared_ptr<const Program> program_;
};

// `pattern` for each index, which is {0}; {1} is four times that.
inline std::string repeated(u32 count, const std::string& pattern, u32 first = 0) {
  std::string text;
  for (u32 i = first; i < first + count; ++i) text += fmt::format(fmt::runtime(pattern), i, 4 * i) + "\n";
  return text;
}

inline const std::string kLoadThree = repeated(3, "ld.global.f32 %f{0}, [%rd1+{1}];", 1);

}  // namespace warpsim
