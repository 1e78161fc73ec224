// A program's source variables: their names, types and places, from the DWARF that nvcc -G writes.
#pragma once

#include <map>

#include "frontend/debug/value.h"
#include "isa/lower/program.h"

struct Dwarf;
struct Elf;

namespace warpsim::debug {

// Where some of a variable's bytes are.
struct Piece {
  enum class Kind : u8 {
    missing,
    in_register,      // the PTX register `name`
    behind_register,  // at the generic address that it holds, plus `number`
    at_symbol,        // the PTX variable `name`, plus `number`
    constant,         // `number` is the value
  };
  Kind kind = Kind::missing;
  std::string name;
  u64 number = 0;
  u64 bytes = 0;  // 0 for the whole
};

struct SourceVariable {
  std::string name;
  TypeRef type;
  std::vector<Piece> pieces;
  bool is_argument = false;
  bool is_global = false;
};

// Of one unit of a module.
class DebugInfo {
 public:
  // `function` indexes Program::functions.
  DebugInfo(const Program& program, u32 function);
  DebugInfo(const DebugInfo&) = delete;
  DebugInfo& operator=(const DebugInfo&) = delete;
  ~DebugInfo();

  // Those in scope at an instruction of the function's body, the innermost first.
  std::vector<SourceVariable> variables_at(u32 function, u32 instruction);

 private:
  class Reader;

  std::vector<std::string> symbols_;
  std::string image_;
  Elf* elf_ = nullptr;
  Dwarf* dwarf_ = nullptr;
  std::map<u64, TypeRef> types_;  // by offset
};

}  // namespace warpsim::debug
