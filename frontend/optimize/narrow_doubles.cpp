// f64 arithmetic in f32. Each f64 register that takes part gets an f32 twin, and conversions keep the two in step.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "frontend/optimize/passes.h"

namespace warpsim {
namespace {

using ptx::Instruction;
using ptx::Modifier;
using ptx::Opcode;
using ptx::Operand;
using ptx::Type;

// Not one that f32 would turn into zero or infinity, nor the 2^52 or so that libdevice adds to round a value.
bool has_float_form(u64 bits) {
  constexpr u64 kRoundingExponent = 0x433;
  const double size = std::abs(std::bit_cast<double>(bits));
  if ((bits >> 52U & 0x7FFU) == kRoundingExponent) return false;
  return size == 0 || !std::isfinite(size) ||
         (size >= std::numeric_limits<float>::min() && size <= std::numeric_limits<float>::max());
}

enum class DoubleUse : u8 {
  other,
  supplies,  // a widened float or a literal, which has an f32 form for nothing
  narrows,
  computes,
};

class Narrowing {
 public:
  Narrowing(FunctionEdit& code, bool may_convert)
      : code_(code), flow_(code.flow), body_(code.function.body), webs_(body_.size()), is_narrow_(body_.size()) {
    std::iota(webs_.begin(), webs_.end(), 0);
    for (const Instruction& instruction : body_) {
      const DoubleUse use = uses_.emplace_back(use_of(instruction));
      is_narrow_[flow_.place_of(instruction)] = use >= DoubleUse::narrows && code.allows(instruction);
    }
    choose_webs(may_convert);
  }

  void apply() {
    for (u32 reg = 0; reg < code_.function.registers.size(); ++reg) {
      if (const Edges edges = edges_of(reg); edges.takes_part) convert_at_edges(reg, edges);
    }
    for (const Instruction& instruction : body_) {
      if (is_narrow(&instruction)) narrow(instruction);
    }
  }

 private:
  // Where a register's two forms meet.
  struct Edges {
    bool takes_part = false;
    Flow::Instructions narrow_after, widen_after, narrow_before, widen_before;
    Flow::Instructions suppliers;
    bool is_read_wide = false;
  };

  bool is_double(const Instruction& instruction, size_t place) const {
    const Operand& operand = instruction.operands[place];
    if (!is_register(operand) || code_.bits_of_register(operand.index) != 64) return false;
    return !instruction.mnemonic.is(Opcode::cvt) ||
           (place == 0 ? instruction.mnemonic.type : instruction.mnemonic.source) == Type::f64;
  }

  DoubleUse use_of(const Instruction& instruction) const {
    using enum Opcode;
    const ptx::Mnemonic& name = instruction.mnemonic;
    const auto& operands = instruction.operands;
    // Recent compilers move and select doubles as plain bits.
    const bool moves_bits = name.is_any({mov, selp}) && name.type == Type::b64;
    if (!is_pure(instruction) || !(name.has(Type::f64) || moves_bits)) return DoubleUse::other;
    for (size_t place = 0; place < operands.size(); ++place) {
      const Operand::Kind kind = operands[place].kind;
      if (kind != Operand::Kind::reg && kind != Operand::Kind::f64 && kind != Operand::Kind::pair)
        return DoubleUse::other;
      if (place == 0 || (kind != Operand::Kind::f64 && !is_double(instruction, place))) continue;
      if (!has_float_form(flow_.constant_of(instruction, operands[place]).value_or(0))) return DoubleUse::other;
    }
    if (name.is(mov) && operands[1].kind == Operand::Kind::f64) return DoubleUse::supplies;
    if (name.is_any({add, sub, mul, fma, mad, div, rcp, sqrt, rsqrt, neg, abs, min, max, mov, selp, setp, copysign}))
      return DoubleUse::computes;
    if (!name.is(cvt) || name.has_any({Modifier::sat}) || !is_register(operands[1])) return DoubleUse::other;
    if (name.type == Type::f64 && name.source == Type::f32) return DoubleUse::supplies;
    if (name.type == Type::f32) return name.has(Modifier::rn) ? DoubleUse::narrows : DoubleUse::other;
    const Type other = name.type == Type::f64 ? name.source : name.type;
    return other == Type::f64 || !is_float(other) ? DoubleUse::computes : DoubleUse::other;
  }

  // In f64 operations.
  double cost_of(const Instruction& instruction) const {
    using enum Opcode;
    constexpr double kDivision = 10;
    const ptx::Mnemonic& name = instruction.mnemonic;
    if (name.is_any({mov, selp, neg, abs, copysign})) return 0;
    return code_.weight(instruction) * (name.is_any({div, rcp, sqrt}) && name.has_rounding() ? kDivision : 1);
  }

  bool is_narrow(const Instruction* instruction) const { return is_narrow_[flow_.place_of(*instruction)]; }
  bool supplies(const Instruction* instruction) const {
    return uses_[flow_.place_of(*instruction)] == DoubleUse::supplies;
  }
  bool holds_double(const Instruction& instruction, u32 reg) const {
    for (size_t place = 0; place < instruction.operands.size(); ++place) {
      if (is_double(instruction, place) && instruction.operands[place].index == reg) return true;
    }
    return false;
  }

  double weight_of(const Flow::Instructions& instructions) const {
    double sum = 0;
    for (const Instruction* instruction : instructions) sum += code_.weight(*instruction);
    return sum;
  }

  Edges edges_of(u32 reg) const {
    Edges edges;
    if (code_.bits_of_register(reg) != 64) return edges;
    Flow::Instructions narrow_writers, wide_writers, narrow_readers, wide_readers;
    for (const Instruction* writer : flow_.writers(reg)) {
      const bool narrow = is_narrow(writer) && is_double(*writer, 0);
      (narrow ? narrow_writers : supplies(writer) ? edges.suppliers : wide_writers).push_back(writer);
    }
    for (const Instruction* reader : flow_.readers(reg)) {
      Flow::Instructions& readers = is_narrow(reader) && holds_double(*reader, reg) ? narrow_readers : wide_readers;
      if (readers.empty() || readers.back() != reader) readers.push_back(reader);
    }
    edges.takes_part = !narrow_writers.empty() || !narrow_readers.empty();
    edges.is_read_wide = !wide_readers.empty();
    // A value is converted where it is made, unless it is made more often than it is needed in the other form.
    if (!wide_readers.empty() && !narrow_writers.empty() && weight_of(wide_readers) < weight_of(narrow_writers)) {
      edges.widen_before = wide_readers;
      edges.narrow_after = wide_writers;
      return edges;
    }
    if (!wide_readers.empty()) edges.widen_after = narrow_writers;
    if (narrow_writers.empty() && weight_of(narrow_readers) < weight_of(wide_writers)) {
      edges.narrow_before = narrow_readers;
    } else if (!narrow_readers.empty()) {
      edges.narrow_after = wide_writers;
    }
    return edges;
  }

  u32 web_of(u32 place) {
    while (webs_[place] != place) place = webs_[place] = webs_[webs_[place]];
    return place;
  }

  // Joins the instructions that share the register, and returns one of them.
  std::optional<u32> join_users(u32 reg) {
    const auto is_supplier = [&](const Instruction* writer) { return supplies(writer); };
    const bool joins = !std::ranges::all_of(flow_.writers(reg), is_supplier);
    std::optional<u32> first;
    for (const auto* users : {&flow_.writers(reg), &flow_.readers(reg)}) {
      for (const Instruction* user : *users) {
        if (!is_narrow(user) || !holds_double(*user, reg)) continue;
        first = first.value_or(flow_.place_of(*user));
        if (joins) webs_[web_of(flow_.place_of(*user))] = web_of(*first);
      }
    }
    return first;
  }

  void choose_webs(bool may_convert) {
    struct Balance {
      double saved = 0;
      bool converts = false;
      bool has_arithmetic = false;
    };
    std::vector<std::pair<u32, u32>> members;  // a register, and an instruction of its web
    for (u32 reg = 0; reg < code_.function.registers.size(); ++reg) {
      if (const auto place = join_users(reg)) members.emplace_back(reg, *place);
    }
    std::vector<Balance> balances(body_.size());
    for (const auto& [reg, place] : members) {
      const Edges edges = edges_of(reg);
      Balance& balance = balances[web_of(place)];
      for (const auto* list : {&edges.narrow_after, &edges.widen_after, &edges.narrow_before, &edges.widen_before}) {
        balance.saved -= weight_of(*list);
        balance.converts |= !list->empty();
      }
      for (const Instruction* supplier : edges.suppliers) {
        if (!edges.is_read_wide) balance.saved += cost_of(*supplier);
      }
    }
    for (u32 place = 0; place < body_.size(); ++place) {
      if (!is_narrow_[place]) continue;
      balances[web_of(place)].saved += cost_of(body_[place]);
      balances[web_of(place)].has_arithmetic |= body_[place].mnemonic.has(Type::f64);
    }
    for (u32 place = 0; place < body_.size(); ++place) {
      const Balance& balance = balances[web_of(place)];
      if (!balance.has_arithmetic || (balance.converts && !(may_convert && balance.saved > 0)))
        is_narrow_[place] = false;
    }
  }

  const std::string& twin_of(u32 reg) {
    std::string& twin = twins_[reg];
    if (twin.empty()) twin = code_.fresh(32);
    return twin;
  }

  void convert_at_edges(u32 reg, const Edges& edges) {
    const std::string &wide = code_.function.registers[reg].name, &twin = twin_of(reg);
    const std::string narrowing = statement("cvt.rn.f32.f64", {twin, wide}),
                      widening = statement("cvt.f64.f32", {wide, twin});
    for (const Instruction* at : edges.narrow_after) code_.edit.append(*at, code_.guard(*at) + narrowing);
    for (const Instruction* at : edges.widen_after) code_.edit.append(*at, code_.guard(*at) + widening);
    for (const Instruction* at : edges.narrow_before) code_.edit.prepend(*at, narrowing);
    for (const Instruction* at : edges.widen_before) code_.edit.prepend(*at, widening);
    for (const Instruction* at : edges.suppliers)
      code_.edit.append(*at, code_.guard(*at) + statement("mov.f32", {twin, narrow_operand(*at, 1)}));
  }

  std::string narrow_operand(const Instruction& instruction, size_t place) {
    const Operand& operand = instruction.operands[place];
    if (operand.kind == Operand::Kind::f64) return float_literal(std::bit_cast<double>(operand.value));
    return is_double(instruction, place) ? twin_of(operand.index) : code_.text(operand);
  }

  void narrow(const Instruction& instruction) {
    std::vector<std::string> operands(instruction.operands.size());
    for (size_t place = 0; place < operands.size(); ++place) operands[place] = narrow_operand(instruction, place);
    std::string name = instruction.mnemonic.text;
    for (const char* wide : {".f64", ".b64"}) {
      for (size_t at = name.find(wide); at != std::string::npos; at = name.find(wide)) name.replace(at, 4, ".f32");
    }
    if (uses_[flow_.place_of(instruction)] == DoubleUse::narrows) name = "mov.f32";
    code_.replace(instruction, code_.guard(instruction) + statement(name, operands));
  }

  FunctionEdit& code_;
  const Flow& flow_;
  const std::vector<Instruction>& body_;
  // By instruction:
  std::vector<DoubleUse> uses_;
  std::vector<u32> webs_;
  std::vector<bool> is_narrow_;
  std::map<u32, std::string> twins_;  // by register
};

}  // namespace

void demote_doubles(FunctionEdit& code) { Narrowing(code, false).apply(); }

void narrow_doubles(FunctionEdit& code) { Narrowing(code, true).apply(); }

}  // namespace warpsim
