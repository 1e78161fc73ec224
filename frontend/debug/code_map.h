// From a program's ops back to what was written: PTX instructions, their registers, and source lines.
#pragma once

#include <map>

#include "frontend/debug/debug_info.h"
#include "isa/ops/decode.h"

namespace warpsim::debug {

struct SourceLine {
  std::string_view file;  // the PTX's own name, if it has no line information
  u32 line = 0;           // 0 for code that belongs to no line
  bool operator==(const SourceLine&) const = default;
};

// The program must have been lowered with Optimisation::none.
class CodeMap {
 public:
  struct WrittenOp {
    u32 function = 0;
    u32 instruction = 0;        // in its body
    std::vector<Word> results;  // empty if the op is only a copy that lowering has added
  };

  CodeMap(std::shared_ptr<const Program> program, const Target& target);

  const Program& program() const { return *program_; }
  const ptx::Definition& definition(u32 function) const;
  const WrittenOp& at(u32 pc) const { return ops_[pc]; }
  // Its own line, then that of each call that it was inlined into.
  std::vector<SourceLine> lines_at(u32 pc) const;
  // Empty if the file is not at hand.
  std::string text_of(const SourceLine& line) const;
  // Where a breakpoint goes: "12", "app.cu:12", "app.ptx:80", a function's name, or "*" for any kernel.
  std::vector<u32> ops_at(const std::string& place) const;
  // Whether the function has yet to fetch its arguments there.
  bool is_in_prologue(u32 pc) const { return pc < first_op_after_prologue(ops_[pc].function); }
  std::vector<SourceVariable> variables_at(u32 pc) const;

 private:
  std::vector<u32> ops_at_line(std::string_view file, u32 line) const;
  u32 first_op_after_prologue(u32 function) const;

  std::shared_ptr<const Program> program_;
  std::vector<WrittenOp> ops_;
  mutable std::map<u32, DebugInfo> units_;
};

// One of the toolkit's own headers, which `step` does not enter.
bool is_toolkit_file(std::string_view file);

}  // namespace warpsim::debug
