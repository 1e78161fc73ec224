#include "isa/ops/decode.h"

#include <map>
#include <stdexcept>

#include "isa/ops/form.h"

namespace warpsim {
namespace {

std::map<Opcode, void (*)(Form&)>& registry() {
  static std::map<Opcode, void (*)(Form&)> decoders;
  return decoders;
}

// Tells an instruction of the ISA that has no family from a misspelt one.
[[noreturn]] void refuse(const Form& form) {
  const ptx::Mnemonic& mnemonic = form.mnemonic();
  if (mnemonic.is(Opcode::unknown)) {
    const std::vector<std::string> known(ptx::opcode_names().begin() + 1, ptx::opcode_names().end());
    form.fail("unknown instruction '" + mnemonic.text + "'", did_you_mean(mnemonic.word(0), known));
  }
  if (mnemonic.is(Opcode::multimem)) form.require_capability(90);
  form.refuse("unsupported instruction '" + mnemonic.text + "'", "docs/limits.md lists what is not supported");
}

}  // namespace

Family::Family(std::initializer_list<Decoder> decoders) {
  for (const Decoder& decoder : decoders) {
    if (!registry().emplace(decoder.opcode, decoder.decode).second) {
      throw std::logic_error("two families declare " + std::string(name_of(decoder.opcode)));
    }
  }
}

Decoded decode(const ptx::Module& module, const ptx::Function& function, const ptx::Instruction& instruction,
               const Target& target) {
  const auto found = registry().find(instruction.mnemonic.opcode);
  Form form(module, function, instruction, target);
  if (found == registry().end()) refuse(form);
  found->second(form);
  return form.finish();
}

}  // namespace warpsim
