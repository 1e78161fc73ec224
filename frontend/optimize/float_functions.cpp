// libdevice is inlined before there is any PTX, so its functions are known by the constants that their algorithms
// need. The statement that makes the result is replaced, and the tests for unusual arguments are settled, since the f32
// instructions see to those. The rest is then dead.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "frontend/optimize/passes.h"

namespace warpsim {
namespace {

using ptx::Instruction;
using ptx::Modifier;
using ptx::Opcode;
using ptx::Operand;
using ptx::Type;

constexpr u64 kRoundingAddend = 0x4338000000000000;  // 1.5 * 2^52
constexpr u64 kLowPartOfLn2 = 0x3C7ABC9E3B39803F;
constexpr u64 kDoubleInfinity = 0x7FF0000000000000;

struct SineConstants {
  u64 two_over_pi = 0;
  u64 largest_quick_angle = 0;
  u64 minus_one = 0;
};
constexpr SineConstants kDoubleSine{0x3FE45F306DC9C883, 0x41E0000000000000, 0xBFF0000000000000};
constexpr SineConstants kSingleSine{0x3F22F983, 0x47CE4780, 0xBF800000};

class LibraryFunctions {
 public:
  explicit LibraryFunctions(FunctionEdit& code) : code_(code), flow_(code.flow) {}

  void replace_all() {
    for (const Instruction& instruction : code_.function.body) {
      if (instruction.guard || !code_.allows(instruction)) continue;
      const ptx::Mnemonic& name = instruction.mnemonic;
      if (name.is(Opcode::mov) && instruction.operands[1].parts.size() == 2) replace_exponential(instruction);
      if (name.is(Opcode::add) && name.type == Type::f64) replace_logarithm(instruction);
      if (name.is(Opcode::fma) && name.type == Type::f64) replace_sine(instruction, kDoubleSine);
      if (name.type == Type::f32 && code_.setting == 1) replace_single(instruction);
      const ptx::Function* callee = code_.callee_of(instruction);
      if (callee != nullptr && callee->name == "__internal_accurate_pow") replace_power(instruction);
    }
  }

 private:
  bool has_constant(const Instruction* instruction, size_t place, u64 bits) const {
    return instruction != nullptr && place < instruction->operands.size() &&
           flow_.constant_of(*instruction, instruction->operands[place]) == bits;
  }

  // The setp gives what it would for this first operand.
  void settle(const Instruction& test, double usual, double limit) {
    using enum Modifier;
    const ptx::Mnemonic& name = test.mnemonic;
    if (test.operands.size() != 3 || !is_register(test.operands[0]) || !settled_.insert(&test).second) return;
    const bool holds = name.has_any({ne, neu}) || (usual < limit ? name.has_any({lt, le, ltu, leu, lo, ls})
                                                                 : name.has_any({gt, ge, gtu, geu, hi, hs}));
    code_.edit.replace(test, statement("mov.pred", {code_.text(test.operands[0]), holds ? "1" : "0"}));
  }

  // `steps` turns the f32 register `value` into the result.
  std::string through_float(const Operand& result, const Operand& argument, const std::string& value,
                            const std::string& steps) const {
    const bool is_wide = code_.bits_of_register(result.index) == 64;
    return statement(is_wide ? "cvt.rn.f32.f64" : "mov.f32", {value, code_.text(argument)}) + steps +
           statement(is_wide ? "cvt.f64.f32" : "mov.f32", {code_.text(result), value});
  }

  // result = {low, high + (i << 20)}, where i is the low word of x * log2(base) + 1.5 * 2^52.
  void replace_exponential(const Instruction& pack) {
    const Instruction* sum = flow_.source_of(pack, pack.operands[1].parts[1]);
    if (sum == nullptr || !sum->mnemonic.is(Opcode::add)) return;
    const Instruction* shift = flow_.source_of(sum, 2, Opcode::shl);
    if (shift == nullptr) shift = flow_.source_of(sum, 1, Opcode::shl);
    const Instruction* unpack = has_constant(shift, 2, 20) ? flow_.source_of(shift, 1, Opcode::mov) : nullptr;
    const Instruction* rounding = unpack != nullptr ? flow_.source_of(*unpack, unpack->operands[1]) : nullptr;
    if (rounding == nullptr || !has_constant(rounding, rounding->operands.size() - 1, kRoundingAddend)) return;
    const Operand& x = rounding->operands[1];
    const std::optional<u64> scale = rounding->mnemonic.is(Opcode::fma)
                                         ? flow_.constant_of(*rounding, rounding->operands[2])
                                         : std::bit_cast<u64>(1.0);
    if (!scale || !is_register(x) || flow_.is_written_between(x.index, *rounding, pack)) return;
    // The block ends by testing the size of x, through its high word.
    const Instruction& branch = flow_.code_of(flow_.blocks()[flow_.block_of(pack)]).back();
    const Instruction* test = branch.guard ? flow_.source_of(branch, *branch.guard) : nullptr;
    const Instruction* high =
        flow_.source_of(flow_.source_of(flow_.source_of(test, 1, Opcode::abs), 1, Opcode::mov), 1, Opcode::mov);
    if (high == nullptr || high->operands[0].parts.size() != 2 || !test->mnemonic.is(Opcode::setp)) return;
    settle(*test, 0, 1);
    const std::string value = code_.fresh(32);
    code_.replace(pack,
                  through_float(pack.operands[0], x, value,
                                statement("mul.f32", {value, value, float_literal(std::bit_cast<double>(*scale))}) +
                                    statement("ex2.approx.f32", {value, value})));
    code_.result.details.insert("exp");
  }

  // The result is a sum with e * ln 2 in it, or else is chosen from -inf and x * inf + inf.
  void replace_logarithm(const Instruction& sum) {
    if (!has_constant(flow_.source_of(&sum, 2, Opcode::fma), 2, kLowPartOfLn2) &&
        !has_constant(flow_.source_of(&sum, 1, Opcode::fma), 2, kLowPartOfLn2)) {
      return;
    }
    for (const Instruction* other : flow_.writers(sum.operands[0].index)) {
      const Instruction* unusual = other->mnemonic.is(Opcode::selp) ? flow_.source_of(other, 2, Opcode::fma) : nullptr;
      if (!has_constant(unusual, 2, kDoubleInfinity) || !is_register(unusual->operands[1])) continue;
      const Operand& x = unusual->operands[1];
      for (const Instruction* reader : flow_.readers(x.index)) {
        const Operand& words = reader->operands[0];
        if (reader->mnemonic.is(Opcode::mov) && words.parts.size() == 2) settle_range_tests(words.parts[1], true);
      }
      const std::string value = code_.fresh(32);
      code_.replace(sum, through_float(sum.operands[0], x, value,
                                       statement("lg2.approx.f32", {value, value}) +
                                           statement("mul.f32", {value, value, float_literal(std::numbers::ln2)})));
      code_.result.details.insert("log");
      return;
    }
  }

  // Those of a high word, or of that less one, against the ends of the normal numbers.
  void settle_range_tests(const Operand& high, bool follows_sums) {
    constexpr double kHighWordOfOne = 0x3FF00000;
    if (!is_register(high)) return;
    for (const Instruction* reader : flow_.readers(high.index)) {
      if (follows_sums && reader->mnemonic.is(Opcode::add) && has_constant(reader, 2, ~u64{0}))
        settle_range_tests(reader->operands[0], false);
      for (const u64 limit : {0xFFFFFU, 0x100000U, 0x7FEFFFFEU, 0x7FEFFFFFU}) {
        if (reader->mnemonic.is(Opcode::setp) && has_constant(reader, 2, limit))
          settle(*reader, kHighWordOfOne, static_cast<double>(limit));
      }
    }
  }

  // The product x * 2 / pi that the quadrant was rounded from. A cosine adds one on the way.
  const Instruction* angle_behind(const Operand& quadrant, u64 two_over_pi, bool& is_cosine, u32 depth) const {
    if (!is_register(quadrant) || depth == 0) return nullptr;
    for (const Instruction* writer : flow_.writers(quadrant.index)) {
      if (writer->mnemonic.is(Opcode::cvt)) {
        const Instruction* product = flow_.source_of(writer, 1, Opcode::mul);
        if (has_constant(product, 2, two_over_pi)) return product;
      } else if (writer->mnemonic.is(Opcode::add) && has_constant(writer, 2, 1)) {
        if (const Instruction* product = angle_behind(writer->operands[1], two_over_pi, is_cosine, depth - 1)) {
          is_cosine = true;
          return product;
        }
      }
    }
    return nullptr;
  }

  // The last step is: if (quadrant & 2) result = result * -1 + 0.
  void replace_sine(const Instruction& negation, const SineConstants& known) {
    const u32 block = flow_.block_of(negation);
    if (block == 0 || !has_constant(&negation, 2, known.minus_one) || !has_constant(&negation, 3, 0) ||
        !is_register(negation.operands[1]) || negation.operands[1].index != negation.operands[0].index) {
      return;
    }
    const Instruction& branch = flow_.code_of(flow_.blocks()[block - 1]).back();
    const Instruction* test = branch.guard ? flow_.source_of(branch, *branch.guard) : nullptr;
    const Instruction* masked = flow_.source_of(test, 1, Opcode::bit_and);
    bool is_cosine = false;
    const Instruction* product =
        has_constant(masked, 2, 2) ? angle_behind(masked->operands[1], known.two_over_pi, is_cosine, 2) : nullptr;
    if (product == nullptr || !is_register(product->operands[1]) || !branch.mnemonic.is(Opcode::bra)) return;
    const Operand& x = product->operands[1];
    if (flow_.is_written_between(x.index, *product, branch) || flow_.target_of(branch) != flow_.blocks()[block].end)
      return;
    for (const Instruction* size : flow_.readers(x.index)) {
      if (!size->mnemonic.is(Opcode::abs)) continue;
      for (const Instruction* reader : flow_.readers(size->operands[0].index)) {
        if (reader->mnemonic.is(Opcode::setp) && has_constant(reader, 2, known.largest_quick_angle))
          settle(*reader, 0, 1);
      }
    }
    const std::string value = code_.fresh(32);
    code_.replace(negation, "");
    code_.edit.prepend(branch,
                       through_float(negation.operands[0], x, value,
                                     statement(is_cosine ? "cos.approx.f32" : "sin.approx.f32", {value, value})));
    code_.result.details.insert(std::string(is_cosine ? "cos" : "sin") +
                                (negation.mnemonic.type == Type::f32 ? "f" : ""));
  }

  // logf and powf begin by scaling a subnormal: e = exponent * 2^-23 + (x < 2^-126 ? -23 or -24 : 0). This gives that
  // test, if `reader` takes e as this operand and x is still there at `last`.
  const Instruction* subnormal_test(const Instruction* reader, size_t place, const Instruction& last) const {
    constexpr u64 kTwoToMinus23 = 0x34000000, kLeastNormal = 0x00800000;
    const Instruction* exponent = flow_.source_of(reader, place, Opcode::fma);
    const Instruction* test = flow_.source_of(flow_.source_of(exponent, 3, Opcode::selp), 3, Opcode::setp);
    return has_constant(exponent, 2, kTwoToMinus23) && has_constant(test, 2, kLeastNormal) && is_kept(*test, 1, last)
               ? test
               : nullptr;
  }

  bool is_kept(const Instruction& reader, size_t place, const Instruction& last) const {
    const Operand& operand = reader.operands[place];
    return !is_register(operand) || !flow_.is_written_between(operand.index, reader, last);
  }

  void replace_single(const Instruction& last) {
    constexpr u64 kLn2 = 0x3F317218, kLowPartOfLog2E = 0x32A57060, kLargestExponent = 0x43180000;
    if (!is_pure(last) || !is_register(last.operands[0])) return;
    const std::string result = code_.text(last.operands[0]);
    const auto replace = [&](const char* name, const std::string& text) {
      code_.replace(last, text);
      code_.result.details.insert(name);
    };
    if (last.mnemonic.is(Opcode::fma)) {
      // e * ln 2 + the logarithm of the mantissa
      const Instruction* test = has_constant(&last, 2, kLn2) ? subnormal_test(&last, 1, last) : nullptr;
      if (test == nullptr) return replace_sine(last, kSingleSine);
      replace("logf", statement("lg2.approx.f32", {result, code_.text(test->operands[1])}) +
                          statement("mul.f32", {result, result, float_literal(std::numbers::ln2)}));
    } else if (last.mnemonic.is(Opcode::mul)) {
      // 2^fraction * 2^whole
      const Instruction* fraction = flow_.source_of(flow_.source_of(&last, 1, Opcode::ex2), 1, Opcode::fma);
      const Instruction* whole = flow_.source_of(flow_.source_of(&last, 2, Opcode::mov), 1, Opcode::shl);
      if (!has_constant(fraction, 2, kLowPartOfLog2E) || !has_constant(whole, 2, 23) || !is_kept(*fraction, 1, last))
        return;
      replace("expf",
              statement("mul.f32", {result, code_.text(fraction->operands[1]), float_literal(std::numbers::log2e)}) +
                  statement("ex2.approx.f32", {result, result}));
    } else if (last.mnemonic.is(Opcode::selp)) {
      // |y * log2 |x|| > 152 ? 0 or inf : the power
      const Instruction* overflows = flow_.source_of(&last, 3, Opcode::setp);
      const Instruction* product = flow_.source_of(flow_.source_of(overflows, 1, Opcode::abs), 1, Opcode::mul);
      const Instruction* test =
          subnormal_test(flow_.source_of(flow_.source_of(product, 1, Opcode::add), 1, Opcode::fma), 3, last);
      if (test == nullptr || !has_constant(overflows, 2, kLargestExponent) || !is_kept(*product, 2, last)) return;
      const std::string value = code_.fresh(32);
      replace("powf", statement("lg2.approx.f32", {value, code_.text(test->operands[1])}) +
                          statement("mul.f32", {value, value, code_.text(product->operands[2])}) +
                          statement("ex2.approx.f32", {result, value}));
    }
  }

  // The routine takes |x| and y; its caller sees to signs and zeros.
  void replace_power(const Instruction& call) {
    const std::vector<Instruction>& body = code_.function.body;
    const u32 place = flow_.place_of(call);
    if (place < 2 || place + 1 >= body.size() || call.operands.size() != 3 || call.operands[2].parts.size() != 2)
      return;
    const Instruction *base = &body[place - 2], *exponent = &body[place - 1], &result = body[place + 1];
    const auto moves = [&](const Instruction& access, const Operand& parameter) {
      return is_plain_access(access) && address_in(access)->parts[0].kind == parameter.kind &&
             address_in(access)->parts[0].index == parameter.index;
    };
    if (!moves(*base, call.operands[2].parts[0])) std::swap(base, exponent);
    if (!moves(*base, call.operands[2].parts[0]) || !moves(*exponent, call.operands[2].parts[1]) ||
        !moves(result, call.operands[0].parts[0])) {
      return;
    }
    for (const Instruction* gone : {base, exponent, &result}) code_.edit.replace(*gone, "");
    code_.replace(call, power(result.operands[0], base->operands[1], exponent->operands[1],
                              flow_.constant_of(*exponent, exponent->operands[1])));
    code_.result.details.insert("pow");
  }

  std::string power(const Operand& result, const Operand& x, const Operand& y, std::optional<u64> known) {
    constexpr double kMostFactors = 8;
    const double exponent = std::bit_cast<double>(known.value_or(0));
    if (exponent >= 1 && exponent <= kMostFactors && exponent == std::floor(exponent)) {
      const std::string product = code_.fresh(64);
      std::string text = statement("mov.f64", {product, code_.text(x)});
      for (u32 factors = 1; factors < exponent; ++factors)
        text += statement("mul.f64", {product, product, code_.text(x)});
      return text + statement("mov.f64", {code_.text(result), product});
    }
    const std::string value = code_.fresh(32), factor = code_.fresh(32);
    const std::string narrowing = known ? statement("mov.f32", {factor, float_literal(exponent)})
                                        : statement("cvt.rn.f32.f64", {factor, code_.text(y)});
    return through_float(result, x, value,
                         narrowing + statement("lg2.approx.f32", {value, value}) +
                             statement("mul.f32", {value, value, factor}) +
                             statement("ex2.approx.f32", {value, value}));
  }

  FunctionEdit& code_;
  const Flow& flow_;
  std::set<const Instruction*> settled_;
};

}  // namespace

void use_float_functions(FunctionEdit& code) { LibraryFunctions(code).replace_all(); }

}  // namespace warpsim
