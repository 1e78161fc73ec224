#include "isa/ops/decode.h"

#include <algorithm>
#include <stdexcept>
#include <unordered_map>

#include "isa/ops/form.h"
#include "isa/simd/hot_forms.h"

namespace warpsim {
namespace {

using Registry = std::unordered_map<std::string_view, void (*)(Form&)>;

Registry& registry() {
  static Registry opcodes;
  return opcodes;
}

std::string nearest_opcode(std::string_view written) {
  std::vector<std::string> known;
  for (const auto& entry : registry()) known.emplace_back(entry.first);
  std::ranges::sort(known);
  return did_you_mean(written, known);
}

// Tells an instruction of the ISA that has no family from a misspelt one.
[[noreturn]] void refuse(const Form& form) {
  struct Known {
    std::string_view opcode;
    u32 capability;
  };
  static constexpr Known kKnown[] = {
      {"istypep", 0},       {"sured", 0},     {"alloca", 52},   {"stacksave", 52},
      {"stackrestore", 52}, {"multimem", 90}, {"tcgen05", 100}, {"clusterlaunchcontrol", 100}};
  const ptx::Instruction& instruction = form.instruction();
  const Known* known = std::ranges::find(kKnown, instruction.opcode, &Known::opcode);
  if (known == std::end(kKnown)) {
    form.fail("unknown instruction '" + mnemonic(instruction) + "'", nearest_opcode(instruction.opcode));
  }
  form.require_capability(known->capability);
  form.fail("unsupported instruction '" + mnemonic(instruction) + "'", "docs/ptx.md lists what is supported");
}

}  // namespace

Family::Family(std::initializer_list<Opcode> opcodes) {
  for (const Opcode& opcode : opcodes) {
    if (!registry().emplace(opcode.name, opcode.decode).second) {
      throw std::logic_error("two families declare " + std::string(opcode.name));
    }
  }
}

Decoded decode_scalar(const ptx::Module& module, const ptx::Function& function, const ptx::Instruction& instruction,
                      const Target& target) {
  const auto found = registry().find(instruction.opcode);
  Form form(module, function, instruction, target);
  if (found == registry().end()) refuse(form);
  found->second(form);
  return form.finish();
}

Decoded decode(const ptx::Module& module, const ptx::Function& function, const ptx::Instruction& instruction,
               const Target& target) {
  Decoded decoded = decode_scalar(module, function, instruction, target);
  if (decoded.op.run == nullptr) return decoded;
  const simd::Shape shape{mnemonic(instruction), decoded.results.size(), decoded.inputs.size()};
  if (const auto found = simd::best_handlers().find(shape); found != simd::best_handlers().end()) {
    decoded.op.run = found->second;
  }
  return decoded;
}

}  // namespace warpsim
