// A PTX module. Its variables and its functions' headers are parsed at once, and each function's body at its first use,
// since a library may hold thousands of kernels of which a program launches few. Every name is resolved to an index, so
// nested scopes are gone.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "isa/syntax/mnemonic.h"
#include "isa/syntax/special.h"
#include "isa/syntax/type.h"
#include "support/diagnostic.h"

namespace warpsim::ptx {

struct Operand {
  enum class Kind : u8 {
    reg,              // index into Function::registers
    integer,          // value
    f32,              // value holds the bits: 0f3F800000
    f64,              // value holds the bits: 0d..., or a decimal literal
    special,          // index is a Special
    variable,         // the address of Function::variables[index] in its space, plus value
    module_variable,  // the address of Module::variables[index] in its space, plus value
    function,         // index into Module::functions
    label,            // index into Definition::labels
    table,            // index into Definition::tables
    sink,             // _
    vector,           // {parts}; also a whole .v2 or .v4 register
    pair,             // parts[0]|parts[1]
    list,             // (parts), in a call
    address,          // [parts[0] + value], or [parts[0], parts[1]...] for textures and tensors
  };
  Kind kind = Kind::sink;
  bool negated = false;  // !p, or -r in a video instruction
  u32 index = 0;
  s64 value = 0;
  std::vector<Operand> parts;
  std::string selector;  // of a video instruction: "b0", "h10"
  Location where;
};

// A .loc directive.
struct SourcePosition {
  u32 file = 0;  // the number of a .file directive
  u32 line = 0;
  u32 column = 0;
  const SourcePosition* inlined_at = nullptr;
};

struct Instruction {
  Mnemonic mnemonic;
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  Location where;
  const SourcePosition* position = nullptr;  // the .loc before it, if any
};

struct Register {
  std::string name;
  Type type;
};

struct Label {
  std::string name;
  u32 instruction = 0;     // the one that follows it; the body's size at the very end
  bool no_unroll = false;  // .pragma "nounroll" stands in the block that it starts
};

// What a .branchtargets or .calltargets directive lists; empty for a .callprototype.
struct Table {
  std::string name;
  std::vector<Operand> targets;
};

// An address inside an initialiser, known only once the module is loaded.
struct Relocation {
  u64 offset = 0;
  u32 bytes = 8;
  u32 shift = 0;   // the value stored is the address shifted right by this: 0xff00(x) takes one byte
  Operand target;  // a module_variable or a function
};

enum class Linkage : u8 {
  internal,
  external,  // .extern: defined in another module, or dynamic shared memory
  visible,
  weak,    // gives way to a visible definition
  common,  // likewise, and to a larger common one
};

struct Variable {
  std::string name;
  Space space = Space::global;
  Type type = Type::b8;
  u64 bytes = 0;  // 0 for an array of unstated size: dynamic shared memory
  u32 alignment = 1;
  bool is_array = false;
  Linkage linkage = Linkage::internal;
  bool is_managed = false;
  std::vector<u8> initial;  // the rest is zero
  std::vector<Relocation> relocations;
  Location where;

  bool is_extern() const { return linkage == Linkage::external; }
};

// A stretch of Module::source.
struct TextSpan {
  size_t begin = 0;
  size_t end = 0;
  Location where{1, 1};  // of `begin`
};

// A function's header. Module::definition gives the rest.
struct Function {
  std::string name;
  bool is_kernel = false;
  bool is_defined = false;
  Linkage linkage = Linkage::internal;
  std::vector<Operand> parameters;  // each a variable of the param space, or a reg
  std::vector<Operand> results;     // likewise
  // In a header, those of the parameters and results. A Definition adds its body's.
  std::vector<Register> registers;  // only those that the function names: %r<100000> costs nothing
  std::vector<Variable> variables;  // param, local and shared

  std::optional<Dim3> max_threads;       // .maxntid
  std::optional<Dim3> required_threads;  // .reqntid
  std::optional<Dim3> required_cluster;  // .reqnctapercluster
  std::optional<u32> max_registers;      // .maxnreg
  std::optional<u32> min_blocks;         // .minnctapersm
  std::optional<u32> max_cluster_rank;   // .maxclusterrank
  bool explicit_cluster = false;
  // .blocksareclusters: a launch's grid counts clusters. Such a kernel has required_threads and required_cluster.
  bool blocks_are_clusters = false;
  bool no_unroll = false;
  Location where;  // of its name

  u32 unit = 0;   // index into Module::units
  TextSpan text;  // from its .entry or .func
  // The .global and .const variables that its body declares, in order, as indices into Module::variables.
  std::vector<u32> static_variables;
};

// A function with its body, which is empty if it is only declared.
struct Definition : Function {
  std::vector<Label> labels;
  std::vector<Table> tables;
  std::vector<Instruction> body;
  std::deque<SourcePosition> positions;  // what the instructions point to
};

struct SourceFile {
  u32 number = 0;
  std::string path;
};

// What a name stands for.
struct Symbol {
  static constexpr u32 kUnused = ~0U;

  Operand::Kind kind = Operand::Kind::reg;
  u32 index = kUnused;  // a register gets one when it is first named
  Type type = Type::b32;
  u32 elements = 1;        // of a vector
  u32 count = 0;           // of a range of registers: %r<count>
  size_t declared_at = 0;  // of a module's name: the offset in its text from which it is in scope
};

struct NameHash {
  using is_transparent = void;
  size_t operator()(std::string_view name) const { return std::hash<std::string_view>{}(name); }
};
template <class Value>
using NameMap = std::unordered_map<std::string, Value, NameHash, std::equal_to<>>;

// One text of PTX. A module has several only if it was linked from separately compiled ones.
struct Unit {
  NameMap<Symbol> names;  // those declared outside functions
  u32 first_file = 0;     // added to the numbers in its .loc directives
  u32 version = 0;
  u32 target = 0;
  std::string target_suffix;
  bool maps_f64_to_f32 = false;
  u64 initialised_bytes = 0;  // of its variables, which has a limit
};

class Module {
 public:
  SourceText source;
  u32 version = 0;            // 87 for .version 8.7
  u32 target = 0;             // 90 for sm_90
  std::string target_suffix;  // "a" for sm_90a, or "f" for a family
  bool debug = false;         // .target ..., debug
  std::vector<Variable> variables;
  std::vector<Function> functions;  // a declaration and its definition are one entry
  std::vector<SourceFile> files;
  std::vector<Unit> units;

  // Parses the body the first time, and throws InputError if it is malformed. Any thread may call these two.
  const Definition& definition(u32 function) const;
  // The functions that an indirect call might reach, perhaps with repeats.
  const std::vector<u32>& functions_with_address_taken() const;

  // A defined kernel, and a .global or .const variable.
  std::optional<u32> kernel_named(std::string_view name) const;
  std::optional<u32> variable_named(std::string_view name) const;
  // For parse() and link(), once `functions` and `variables` are complete.
  void index_names();

 private:
  struct Parsed {
    std::recursive_mutex mutex;
    std::unordered_map<u32, std::unique_ptr<Definition>> definitions;
    std::optional<std::vector<u32>> address_taken;
  };
  std::unique_ptr<Parsed> parsed_ = std::make_unique<Parsed>();
  NameMap<u32> kernels_by_name_;
  NameMap<u32> variables_by_name_;
};

// Visits each operand, and then its parts.
template <class Visit>
void for_each_operand(const std::vector<Operand>& operands, const Visit& visit) {
  for (const Operand& operand : operands) {
    visit(operand);
    for_each_operand(operand.parts, visit);
  }
}

}  // namespace warpsim::ptx
