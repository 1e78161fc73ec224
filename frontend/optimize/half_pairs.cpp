// Two chains of f32 arithmetic that have one shape become one chain on packed halves. The packed chain is written
// beside the two, and their last results are then taken from it, so whatever else reads them stays right.
#include <algorithm>

#include "frontend/optimize/passes.h"

namespace warpsim {
namespace {

using ptx::Instruction;
using ptx::Modifier;
using ptx::Opcode;
using ptx::Operand;

enum HalfSetting : u8 { kAllInF16, kEveryOtherInF16, kAllInBf16 };

class HalfPairs {
 public:
  HalfPairs(FunctionEdit& code, const Flow::Block& block)
      : code_(code),
        flow_(code.flow),
        block_(flow_.code_of(block)),
        is_bf16_(code.setting == kAllInBf16),
        type_(is_bf16_ ? "bf16x2" : "f16x2"),
        is_recent_(code.module.target >= 80) {}

  void pair_all() {
    if ((is_bf16_ && !is_recent_) || code_.weight(block_.front()) == 0) return;
    const std::vector<Pair> roots = find_roots();
    // Chains share their inputs, so they are judged together.
    for (const Pair& root : roots) count(root);
    if (counted_.size() <= inputs_.size() + 2 * roots.size()) return;
    for (const auto& [first, second] : roots) {
      const std::string packed = pack({first, second}), low = code_.fresh(16), high = code_.fresh(16);
      code_.edit.append(*second, statement("mov.b32", {'{' + low + ", " + high + '}', packed}) + widen(*first, low) +
                                     widen(*second, high));
    }
    code_.result.details.insert(is_bf16_ ? "bf16" : code_.setting == kAllInF16 ? "f16" : "f16, for half of the chains");
  }

 private:
  using Pair = std::pair<const Instruction*, const Instruction*>;  // for the low half, and the high

  bool is_packable(const Instruction* instruction) const {
    using enum Opcode;
    if (instruction == nullptr || instruction < block_.data() || instruction > &block_.back()) return false;
    const ptx::Mnemonic& name = instruction->mnemonic;
    const bool is_known = name.is_any({add, sub, mul, fma, neg}) || (is_recent_ && name.is_any({min, max, abs}));
    return is_known && name.type == ptx::Type::f32 && !instruction->guard && code_.allows(*instruction) &&
           instruction->operands.size() <= (name.is(fma) ? 4 : 3) &&
           !name.has_any(
               {Modifier::rz, Modifier::rm, Modifier::rp, Modifier::sat, Modifier::keep_nan, Modifier::xorsign});
  }

  const Instruction* chain_before(const Instruction& reader, size_t place) const {
    const Instruction* source = flow_.source_of(reader, reader.operands[place]);
    return source < &reader && is_packable(source) ? source : nullptr;
  }

  // The same for chains of one shape, as far as so many steps back.
  u64 shape_of(const Instruction& last, u32 depth) const {
    u64 shape = static_cast<u64>(last.mnemonic.opcode);
    for (size_t place = 1; depth != 0 && place < last.operands.size(); ++place) {
      const Instruction* source = chain_before(last, place);
      shape = shape * 1'000'003 + (source != nullptr ? shape_of(*source, depth - 1) : 0);
    }
    return shape;
  }

  // Both can be computed where the later one stands.
  bool can_pair(const Pair& pair) const {
    if (pair.first == nullptr || pair.second == nullptr || pair.first == pair.second) return false;
    const auto [early, late] = std::minmax(pair.first, pair.second);
    const auto changes = [&, early = early, late = late](u32 reg) {
      return reg == early->operands[0].index || flow_.is_written_between(reg, *early, *late);
    };
    return early->mnemonic.opcode == late->mnemonic.opcode && std::ranges::none_of(read_by(*early), changes);
  }

  // The ends of chains, two by two.
  std::vector<Pair> find_roots() const {
    constexpr u32 kDepthCompared = 3;
    std::vector<Pair> roots;
    std::map<u64, const Instruction*> waiting;  // by shape
    u32 found = 0;
    for (const Instruction& last : block_) {
      if (!is_packable(&last)) continue;
      const u32 reg = last.operands[0].index;
      const auto goes_on = [&](const Instruction* reader) { return reader > &last && is_packable(reader); };
      if (std::ranges::all_of(flow_.readers(reg), goes_on)) continue;
      const Instruction*& first = waiting[shape_of(last, kDepthCompared)];
      if (!can_pair({first, &last}) || first->operands[0].index == reg ||
          flow_.is_written_between(first->operands[0].index, *first, last)) {
        first = &last;
      } else if (const Pair root{std::exchange(first, nullptr), &last};
                 code_.setting != kEveryOtherInF16 || found++ % 2 == 0) {
        roots.push_back(root);
      }
    }
    return roots;
  }

  Pair sources(const Pair& pair, size_t place) const {
    return {chain_before(*pair.first, place), chain_before(*pair.second, place)};
  }

  // Two inputs with the same key hold the same two values.
  using InputKey = std::tuple<std::string, const Instruction*, std::string, const Instruction*>;
  InputKey key_of(const Pair& pair, size_t place) const {
    const auto last_writer = [&](const Instruction* reader) -> const Instruction* {
      if (!is_register(reader->operands[place])) return nullptr;
      const Flow::Instructions& writers = flow_.writers(reader->operands[place].index);
      const auto next = std::ranges::lower_bound(writers, reader);
      return next != writers.begin() ? *std::prev(next) : nullptr;
    };
    return {code_.text(pair.first->operands[place]), last_writer(pair.first), code_.text(pair.second->operands[place]),
            last_writer(pair.second)};
  }

  void count(const Pair& pair) {
    if (!counted_.insert(pair).second) return;
    for (size_t place = 1; place < pair.first->operands.size(); ++place) {
      if (can_pair(sources(pair, place))) {
        count(sources(pair, place));
      } else if (!flow_.constant_of(*pair.first, pair.first->operands[place])) {
        inputs_.insert(key_of(pair, place));
      }
    }
  }

  // Statements that put a word of a constant table in both halves of `name`; none if the operand is no such word.
  // A conversion can read only one operand from the constant bank, and the other takes a slow load of two words. So it
  // takes this word with the one two places off, and ptxas loads only every other pair.
  std::string repeated_constant(const Instruction& reader, const Operand& operand, const std::string& name) {
    const Instruction* load = flow_.source_of(reader, operand);
    if (!is_recent_ || load == nullptr || !load->mnemonic.is(Opcode::ld) || space_of(*load) != ptx::Space::constant ||
        load->guard || !is_register(load->operands[0]) || ptx::bits_of(load->mnemonic.type) != 32)
      return "";
    const Operand &address = *address_in(*load), &table = address.parts[0];
    if (table.kind != Operand::Kind::module_variable) return "";
    const ptx::Variable& variable = code_.module.variables[table.index];
    const auto offset = static_cast<u64>(address.value + table.value);
    if ((offset | 8U) >= variable.bytes / 4 * 4) return "";
    const auto word_at = [&](u64 place) { return fmt::format("[{}+{}]", variable.name, place); };
    const std::string first = code_.fresh(32), second = code_.fresh(32), both = code_.fresh(32), low = code_.fresh(16),
                      high = code_.fresh(16);
    const std::string& own = (offset & 8U) == 0 ? low : high;
    return statement("ld.const.f32", {first, word_at(offset & ~u64{8})}) +
           statement("ld.const.f32", {second, word_at(offset | 8U)}) +
           statement(fmt::format("cvt.rn.{}.f32", type_), {both, second, first}) +
           statement("mov.b32", {'{' + low + ", " + high + '}', both}) +
           statement("mov.b32", {name, '{' + own + ", " + own + '}'});
  }

  std::string input(const Pair& pair, size_t place, const Instruction& at) {
    const InputKey key = key_of(pair, place);
    auto& [name, made_at] = packed_inputs_[key];
    if (!name.empty() && made_at <= &at) return name;
    name = code_.fresh(32);
    made_at = &at;
    const std::string &low = std::get<0>(key), &high = std::get<2>(key);
    if (const std::string packing = low == high ? repeated_constant(at, at.operands[place], name) : "";
        !packing.empty()) {
      code_.edit.prepend(at, packing);
    } else if (is_recent_) {
      code_.edit.prepend(at, statement(fmt::format("cvt.rn.{}.f32", type_), {name, high, low}));
    } else {
      const std::string a = code_.fresh(16), b = low == high ? a : code_.fresh(16);
      code_.edit.prepend(at, statement("cvt.rn.f16.f32", {a, low}) +
                                 (a != b ? statement("cvt.rn.f16.f32", {b, high}) : "") +
                                 statement("mov.b32", {name, '{' + a + ", " + b + '}'}));
    }
    return name;
  }

  // max(a * b + c, 0) is one instruction.
  bool is_rectifier(const Pair& pair) const {
    const auto with_zero = [&](const Instruction* one) { return flow_.constant_of(*one, one->operands[2]) == 0U; };
    return pair.first->mnemonic.is(Opcode::max) && with_zero(pair.first) && with_zero(pair.second) &&
           can_pair(sources(pair, 1)) && sources(pair, 1).first->mnemonic.is(Opcode::fma);
  }

  std::string pack(const Pair& pair) {
    if (const auto found = packed_.find(pair); found != packed_.end()) return found->second;
    const bool rectifies = is_rectifier(pair);
    const Pair own = rectifies ? sources(pair, 1) : pair;
    const Instruction& at = *std::max(own.first, own.second);
    std::vector<std::string> operands{code_.fresh(32)};
    for (size_t place = 1; place < own.first->operands.size(); ++place)
      operands.push_back(can_pair(sources(own, place)) ? pack(sources(own, place)) : input(own, place, at));
    code_.edit.prepend(at, operation(own.first->mnemonic.opcode, operands, rectifies));
    code_.note(*pair.first);
    code_.note(*pair.second);
    return packed_[pair] = operands[0];
  }

  std::string operation(Opcode opcode, const std::vector<std::string>& operands, bool rectifies) {
    if (opcode == Opcode::fma) return statement(fmt::format("fma.rn{}.{}", rectifies ? ".relu" : "", type_), operands);
    if (!is_bf16_ || (opcode != Opcode::add && opcode != Opcode::sub && opcode != Opcode::mul))
      return statement(fmt::format("{}.{}", name_of(opcode), type_), operands);
    // Before sm_90, bf16 has no sum or product but fma. The constants are -0, 1 and -1.
    const std::string constant = code_.fresh(32);
    const char* bits = opcode == Opcode::mul ? "0x80008000" : opcode == Opcode::add ? "0x3F803F80" : "0xBF80BF80";
    return statement("mov.b32", {constant, bits}) +
           statement("fma.rn.bf16x2", opcode == Opcode::mul
                                          ? std::vector{operands[0], operands[1], operands[2], constant}
                                          : std::vector{operands[0], operands[2], constant, operands[1]});
  }

  std::string widen(const Instruction& last, const std::string& half) {
    const std::string result = code_.text(last.operands[0]);
    if (!is_bf16_) return statement("cvt.f32.f16", {result, half});
    const std::string zero = code_.fresh(16);
    return statement("mov.b16", {zero, "0"}) + statement("mov.b32", {result, '{' + zero + ", " + half + '}'});
  }

  FunctionEdit& code_;
  const Flow& flow_;
  std::span<const Instruction> block_;
  const bool is_bf16_;
  const std::string_view type_;
  const bool is_recent_;  // the target has min, max and packing conversions
  std::set<Pair> counted_;
  std::set<InputKey> inputs_;
  std::map<Pair, std::string> packed_;
  std::map<InputKey, std::pair<std::string, const Instruction*>> packed_inputs_;
};

}  // namespace

void pair_halves(FunctionEdit& code) {
  constexpr u32 kFirstTargetWithHalves = 53;
  if (code.module.target < kFirstTargetWithHalves) return;
  for (const Flow::Block& block : code.flow.blocks()) HalfPairs(code, block).pair_all();
}

}  // namespace warpsim
