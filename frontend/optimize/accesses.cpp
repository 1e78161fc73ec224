// What a compiler does for global memory when it knows that pointers are distinct and aligned, and indices small.
#include <algorithm>

#include "frontend/optimize/passes.h"
#include "frontend/optimize/pointers.h"

namespace warpsim {
namespace {

using ptx::Instruction;
using ptx::Modifier;
using ptx::Opcode;
using ptx::Operand;
using ptx::Space;

bool is_plain_global(const Instruction& instruction) {
  return is_plain_access(instruction) && space_of(instruction) == Space::global;
}

// An integer as a sum of multiples of values that are not looked into. A 32-bit sum is taken not to wrap.
struct LinearForm {
  std::map<std::pair<u32, u32>, u64> terms;  // by register, and the number of times that the block had written it
  u64 constant = 0;

  LinearForm& add(const LinearForm& other, u64 factor) {
    for (const auto& [value, times] : other.terms) {
      if ((terms[value] += factor * times) == 0) terms.erase(value);
    }
    constant += factor * other.constant;
    return *this;
  }
};

// Follows a block's integer arithmetic, one instruction at a time.
class BlockSums {
 public:
  LinearForm form_of(const Operand& operand) {
    if (!is_register(operand)) return {{}, static_cast<u64>(operand.value)};
    const auto known = forms_.find(operand.index);
    return known != forms_.end() ? known->second : LinearForm{{{{operand.index, versions_[operand.index]}, 1}}};
  }
  u32 version_of(u32 reg) { return versions_[reg]; }

  void run(const Instruction& instruction) {
    const std::optional<LinearForm> form = result_of(instruction);
    for (const u32 reg : written_by(instruction)) {
      ++versions_[reg];
      forms_.erase(reg);
      if (form) forms_[reg] = *form;
    }
  }

 private:
  std::optional<LinearForm> result_of(const Instruction& instruction) {
    using enum Opcode;
    const ptx::Mnemonic& name = instruction.mnemonic;
    const auto& operands = instruction.operands;
    const auto is_number = [](const Operand& one) { return is_register(one) || one.kind == Operand::Kind::integer; };
    if (!is_pure(instruction) || instruction.guard || is_float(name.type) || is_float(name.source) ||
        bits_of(name.source) < 32 || name.bits() < 32 || name.has_any({Modifier::hi, Modifier::sat}) ||
        !std::ranges::all_of(operands, is_number)) {
      return {};
    }
    LinearForm first = form_of(operands[1]);
    if (name.is(mov) || (name.is(cvt) && name.bits() == 64) || (name.is(cvta) && name.has(Space::global))) return first;
    if (name.is_any({add, sub})) {
      LinearForm second = form_of(operands[2]);
      if (name.bits() == 32) second.constant = static_cast<u64>(s64{static_cast<s32>(second.constant)});
      return first.add(second, name.is(add) ? 1 : ~u64{0});
    }
    if (!name.is_any({shl, mul, mad}) || is_register(operands[2])) return {};
    const auto amount = static_cast<u64>(operands[2].value);
    if (name.is(shl)) return amount < 32 ? std::optional(LinearForm{}.add(first, u64{1} << amount)) : std::nullopt;
    return (name.is(mad) ? form_of(operands[3]) : LinearForm{}).add(first, amount);
  }

  std::map<u32, LinearForm> forms_;
  std::map<u32, u32> versions_;
};

bool is_scalar_global(const Instruction& instruction) {
  return is_plain_global(instruction) && !instruction.guard && instruction.mnemonic.bits() >= 32 &&
         instruction.mnemonic.bits() <= 64 && is_register(address_in(instruction)->parts[0]) &&
         is_register(instruction.operands[instruction.mnemonic.is(Opcode::ld) ? 0 : 1]);
}

class Vectoriser {
 public:
  explicit Vectoriser(FunctionEdit& code) : code_(code), pointers_(code.module, code.function, code.facts) {}

  void run() {
    for (const Flow::Block& block : code_.flow.blocks()) {
      for (const Instruction& instruction : code_.flow.code_of(block)) see(instruction);
      close(true);
      close(false);
    }
  }

 private:
  using Run = std::map<s64, const Instruction*>;  // by offset

  // Loads go up to the first of them, and stores down to the last, so neither may pass what could depend on it.
  void see(const Instruction& instruction) {
    const bool is_candidate = is_scalar_global(instruction) && code_.weight(instruction) > 0;
    const bool is_elsewhere = is_plain_access(instruction) && space_of(instruction) != Space::global &&
                              space_of(instruction) != Space::generic;
    if (!is_pure(instruction) && !is_elsewhere) {
      const bool loads = instruction.mnemonic.is(Opcode::ld) && is_plain_access(instruction);
      if (!loads) close(true);
      if (loads || !is_candidate || !stores_.contains(key_of(instruction))) close(false);
    }
    if (is_candidate) {
      const bool loads = instruction.mnemonic.is(Opcode::ld);
      const s64 offset = address_in(instruction)->value;
      if (!loads && stores_[key_of(instruction)].contains(offset)) close(false);
      (loads ? loads_ : stores_)[key_of(instruction)].emplace(offset, &instruction);
    }
    for (const u32 reg : written_by(instruction)) ++versions_[reg];
  }

  using RunKey = std::tuple<u32, u32, std::string>;
  RunKey key_of(const Instruction& access) {
    const u32 base = address_in(access)->parts[0].index;
    return {base, versions_[base], access.mnemonic.text};
  }

  void close(bool loads) {
    for (const auto& [key, run] : std::exchange(loads ? loads_ : stores_, {})) {
      for (auto first = run.begin(); first != run.end();) std::advance(first, merge(run, *first->second));
    }
  }

  // How many accesses, from this one up, have been dealt with.
  s64 merge(const Run& run, const Instruction& lowest) {
    const Operand& address = *address_in(lowest);
    const u32 bytes = lowest.mnemonic.bits() / 8;
    for (u32 count = 16 / bytes; count > 1; count /= 2) {
      Flow::Instructions members;
      for (auto next = run.find(address.value); next != run.end() && members.size() < count; ++next) {
        if (next->first != address.value + static_cast<s64>(members.size() * bytes) || !fills_register(*next->second))
          break;
        members.push_back(next->second);
      }
      if (members.size() != count || !pointers_.is_aligned(address, count * bytes)) continue;
      write_vector(members);
      return count;
    }
    return 1;
  }

  bool fills_register(const Instruction& access) const {
    return code_.bits_of_register(access.operands[access.mnemonic.is(Opcode::ld) ? 0 : 1].index) ==
           access.mnemonic.bits();
  }

  void write_vector(const Flow::Instructions& members) {
    const ptx::Mnemonic& name = members[0]->mnemonic;
    const bool loads = name.is(Opcode::ld);
    const std::string move = fmt::format("mov.b{}", name.bits()), address = code_.text(*address_in(*members[0]));
    std::string parts;
    for (const Instruction* member : members) {
      const std::string part = code_.fresh(name.bits()), own = code_.text(member->operands[loads ? 0 : 1]);
      code_.replace(*member, loads ? statement(move, {own, part}) : statement(move, {part, own}));
      parts += (parts.empty() ? "{" : ", ") + part;
    }
    const std::string wide = std::string(name.text).insert(name.text.rfind('.'), fmt::format(".v{}", members.size()));
    if (loads) return code_.edit.prepend(*std::ranges::min(members), statement(wide, {parts + '}', address}));
    code_.edit.append(*std::ranges::max(members), statement(wide, {address, parts + '}'}));
  }

  FunctionEdit& code_;
  const Pointers pointers_;
  std::map<RunKey, Run> loads_, stores_;
  std::map<u32, u32> versions_;  // by register
};

}  // namespace

void mark_read_only_loads(FunctionEdit& code) {
  if (!code.function.is_kernel || code.has_calls()) return;
  const Pointers pointers(code.module, code.function, code.facts);
  PointerRoots written;
  for (const Instruction& instruction : code.function.body) {
    // Such a kernel may be reading what another kernel, or the host, writes meanwhile.
    const ptx::Mnemonic& name = instruction.mnemonic;
    if (name.is_any({Opcode::membar, Opcode::fence, Opcode::griddepcontrol}) || name.has(Modifier::acquire)) return;
    const Space space = space_of(instruction);
    if (!writes_memory(instruction) || (space != Space::global && space != Space::generic)) continue;
    const PointerRoots roots = pointers.roots_of(*address_in(instruction));
    if (!roots.is_certain()) return;
    written.known.insert(roots.known.begin(), roots.known.end());
  }
  for (const Instruction& load : code.function.body) {
    const std::string& name = load.mnemonic.text;
    if (!load.mnemonic.is(Opcode::ld) || !is_plain_global(load) || !name.starts_with("ld.global") ||
        load.mnemonic.has_any({Modifier::nc, Modifier::ca, Modifier::cg, Modifier::cs, Modifier::lu})) {
      continue;
    }
    const PointerRoots roots = pointers.roots_of(load.operands[1]);
    if (roots.is_certain() && (written.known.empty() || !may_overlap(code.facts, roots, written)))
      code.replace(load, code.guard(load) + statement("ld.global.nc" + name.substr(9), code.operands(load)));
  }
}

void share_addresses(FunctionEdit& code) {
  constexpr s64 kLargestOffset = s64{1} << 23;  // that an instruction holds
  struct Anchor {
    u32 reg = 0;
    u32 version = 0;
    u64 constant = 0;
  };
  for (const Flow::Block& block : code.flow.blocks()) {
    BlockSums sums;
    std::map<decltype(LinearForm::terms), Anchor> anchors;
    for (const Instruction& instruction : code.flow.code_of(block)) {
      if (is_plain_global(instruction) && !instruction.guard && is_register(address_in(instruction)->parts[0])) {
        Operand address = *address_in(instruction);
        u32& base = address.parts[0].index;
        const LinearForm form = sums.form_of(address.parts[0]);
        const Anchor own{base, sums.version_of(base), form.constant};
        Anchor& anchor = anchors.try_emplace(form.terms, own).first->second;
        address.value += static_cast<s64>(form.constant - anchor.constant);
        if (anchor.version != sums.version_of(anchor.reg) || std::abs(address.value) >= kLargestOffset) {
          anchor = own;
        } else if (anchor.reg != base) {
          base = anchor.reg;
          std::vector<std::string> operands = code.operands(instruction);
          operands[instruction.mnemonic.is(Opcode::ld) ? 1 : 0] = code.text(address);
          code.replace(instruction, statement(instruction.mnemonic.text, operands));
        }
      }
      sums.run(instruction);
    }
  }
}

void vectorise_accesses(FunctionEdit& code) { Vectoriser(code).run(); }

}  // namespace warpsim
