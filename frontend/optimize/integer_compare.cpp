// Where the FP64 pipe is narrow, a dozen integer instructions cost less than one of its comparisons.
#include "frontend/optimize/passes.h"

namespace warpsim {
namespace {

struct OrderedBits {
  std::string key;   // a signed integer that orders as the double does, and is the same for both zeros
  std::string size;  // the bits without the sign
};

OrderedBits ordered_bits(FunctionEdit& code, const ptx::Operand& value, std::string& text) {
  const OrderedBits bits{code.fresh(64), code.fresh(64)};
  const std::string sign = code.fresh(64);
  text += statement("mov.b64", {sign, code.text(value)}) +
          statement("and.b64", {bits.size, sign, "0x7FFFFFFFFFFFFFFF"}) + statement("shr.s64", {sign, sign, "63"}) +
          statement("xor.b64", {bits.key, bits.size, sign}) + statement("sub.s64", {bits.key, bits.key, sign});
  return bits;
}

}  // namespace

void compare_as_integers(FunctionEdit& code) {
  using enum ptx::Modifier;
  constexpr const char* kInfinityBits = "0x7FF0000000000000";
  for (const ptx::Instruction& test : code.function.body) {
    const ptx::Mnemonic& name = test.mnemonic;
    if (!name.is(ptx::Opcode::setp) || name.type != ptx::Type::f64 || test.operands.size() != 3 || test.guard ||
        !is_register(test.operands[0]) || name.has_any({num, nan}) || code.weight(test) == 0) {
      continue;
    }
    std::string text;
    const OrderedBits a = ordered_bits(code, test.operands[1], text), b = ordered_bits(code, test.operands[2], text);
    const std::string are_numbers = code.fresh(1), result = code.text(test.operands[0]);
    text += statement("setp.le.u64", {are_numbers, b.size, kInfinityBits}) +
            statement("setp.le.and.u64", {are_numbers, a.size, kInfinityBits, are_numbers});
    const bool holds_for_nan = name.has_any({equ, neu, ltu, leu, gtu, geu});
    text += statement(fmt::format("setp.{}.{}.s64", name.word(1).substr(0, 2), holds_for_nan ? "or" : "and"),
                      {result, a.key, b.key, (holds_for_nan ? "!" : "") + are_numbers});
    code.replace(test, text);
  }
}

}  // namespace warpsim
