// A shared array is the kernel's own, so its doubles can be converted once as they are stored, and not at each load.
// Each f32 lies where its f64 began, so no address changes.
#include <algorithm>

#include "frontend/optimize/passes.h"
#include "frontend/optimize/pointers.h"

namespace warpsim {
namespace {

using ptx::Instruction;
using ptx::Opcode;
using ptx::Operand;

bool moves_shared_doubles(const Instruction& instruction) {
  return is_plain_access(instruction) && !instruction.guard && space_of(instruction) == ptx::Space::shared &&
         instruction.mnemonic.type == ptx::Type::f64;
}

void narrow_shared_access(FunctionEdit& code, const Instruction& access) {
  const bool loads = access.mnemonic.is(Opcode::ld);
  const Operand& data = access.operands[loads ? 0 : 1];
  Operand address = *address_in(access);
  std::string text;
  for (const Operand& element : data.parts.empty() ? std::span(&data, 1) : std::span(data.parts)) {
    const std::string single = code.fresh(32), place = code.text(address), wide = code.text(element);
    address.value += 8;
    if (element.kind == Operand::Kind::sink) continue;
    text += loads ? statement("ld.shared.f32", {single, place}) + statement("cvt.f64.f32", {wide, single})
                  : statement("cvt.rn.f32.f64", {single, wide}) + statement("st.shared.f32", {place, single});
  }
  code.replace(access, text);
}

}  // namespace

void narrow_shared_arrays(FunctionEdit& code) {
  if (code.setting == 0 || !code.function.is_kernel || code.has_calls()) return;
  const Pointers pointers(code.module, code.function, code.facts);
  std::map<const ptx::Variable*, Flow::Instructions> accesses;
  std::set<const ptx::Variable*> kept;
  for (const Instruction& instruction : code.function.body) {
    for (const Operand& operand : instruction.operands) {
      const PointerRoots roots = pointers.roots_of(operand);
      const bool is_address = operand.kind == Operand::Kind::address;
      if (is_address && space_of(instruction) == ptx::Space::shared && !roots.is_certain()) return;
      for (const PointerRoot& root : roots.known) {
        if (root.variable == nullptr || root.variable->space != ptx::Space::shared) continue;
        if (is_address && moves_shared_doubles(instruction) && roots.known.size() == 1 && code.allows(instruction)) {
          accesses[root.variable].push_back(&instruction);
        } else if (!is_pure(instruction) || instruction.mnemonic.is(Opcode::cvta)) {
          kept.insert(root.variable);
        }
      }
    }
  }
  // Every extern array is the same memory.
  const bool keeps_dynamic = std::ranges::any_of(kept, &ptx::Variable::is_extern);
  std::set<const Instruction*> chosen;  // in the order of the text, so that the result does not depend on the heap
  for (const auto& [variable, list] : accesses) {
    if (!kept.contains(variable) && !(variable->is_extern() && keeps_dynamic)) chosen.insert(list.begin(), list.end());
  }
  for (const Instruction* access : chosen) narrow_shared_access(code, *access);
  if (!chosen.empty()) code.result.details.insert("shared arrays too");
}

}  // namespace warpsim
