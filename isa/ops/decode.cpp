#include "isa/ops/decode.h"

#include <algorithm>
#include <stdexcept>
#include <unordered_map>

#include "isa/ops/form.h"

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

}  // namespace

Family::Family(std::initializer_list<Opcode> opcodes) {
  for (const Opcode& opcode : opcodes) {
    if (!registry().emplace(opcode.name, opcode.decode).second) {
      throw std::logic_error("two families declare " + std::string(opcode.name));
    }
  }
}

Decoded decode(const ptx::Module& module, const ptx::Function& function, const ptx::Instruction& instruction,
               const Target& target) {
  const auto found = registry().find(instruction.opcode);
  if (found == registry().end()) {
    throw InputError(module.source, instruction.where, "unknown instruction '" + ptx::mnemonic(instruction) + "'",
                     nearest_opcode(instruction.opcode));
  }
  Form form(module, function, instruction, target);
  found->second(form);
  return form.finish();
}

}  // namespace warpsim
