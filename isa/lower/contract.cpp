#include <map>
#include <utility>

#include "isa/lower/passes.h"

namespace warpsim::ir {
namespace {

// An operand of an add that is a product, seen through moves and negations.
struct Product {
  const Instruction* mul = nullptr;
  bool negated = false;
};

struct Fusion {
  u32 block;
  size_t position;
  size_t side;
  Product product;
};

class Contractor {
 public:
  explicit Contractor(Routine& routine) : routine_(routine), definitions_(routine) {}

  void run() {
    count_uses();
    std::vector<Fusion> fusions;
    for (u32 b = 0; b < routine_.blocks.size(); ++b) {
      for (size_t i = 0; i < routine_.blocks[b].code.size(); ++i) offer(b, i, fusions);
    }
    keep_whole_products(fusions);
    // Products with one use go first, and the rest are then judged by the adds that are left.
    choose_between_products(fusions, 1);
    keep_whole_products(fusions);
    choose_between_products(fusions, kNone);
    std::map<const Instruction*, std::vector<Instruction>> replacements;
    for (const Fusion& fusion : fusions) {
      const Instruction& add = routine_.blocks[fusion.block].code[fusion.position];
      replacements[&add] = fuse(add, fusion);
    }
    if (!replacements.empty()) replace(replacements);
  }

 private:
  static bool passes_on(const Instruction& instruction) {
    return !instruction.is_guarded() && (instruction.kind() == Kind::move || instruction.kind() == Kind::float_neg);
  }

  Product product_of(Value value) const {
    bool negated = false;
    for (const Instruction* writer = definitions_.of(value); writer != nullptr; writer = definitions_.of(value)) {
      if (writer->result(0) != value) break;
      if (writer->kind() == Kind::float_mul) return {writer, negated};
      if (!passes_on(*writer)) break;
      negated ^= writer->kind() == Kind::float_neg;
      value = writer->inputs[0];
    }
    return {};
  }

  void count_uses() {
    const auto count = [&](const Value& value) {
      if (const Instruction* mul = product_of(value).mul) ++uses_[mul];
    };
    for (const BasicBlock& block : routine_.blocks) {
      for (const Phi& phi : block.phis) {
        for (const Value& input : phi.inputs) count(input);
      }
      for (const Instruction& instruction : block.code) {
        if (!passes_on(instruction)) for_each_use(instruction, count);
      }
    }
  }

  // Whether `high` is the upper plane of the value whose lower plane is `low`, all the way back to the product.
  bool is_whole(Value low, Value high) const {
    for (const Instruction* writer = definitions_.of_pair(low, high); writer != nullptr;
         writer = definitions_.of_pair(low, high)) {
      if (writer->kind() == Kind::float_mul) return true;
      low = writer->inputs[0];
      high = writer->inputs[1];
    }
    return false;
  }

  Value before_moves(Value value) const {
    for (const Instruction* move = nullptr; (move = definitions_.of(value)) != nullptr && passes_on(*move);)
      value = move->inputs[0];
    return value;
  }

  // Whether a machine instruction can have it for an operand, with no register.
  bool is_constant(const Value& value) const {
    const Value source = before_moves(value);
    const Instruction* load = definitions_.of(source);
    if (load == nullptr || load->op.action != Action::load) return !source.is_reg();
    const Access& access = load->op.access;
    return (access.space == ptx::Space::constant || (access.space == ptx::Space::param && !access.in_registers)) &&
           !before_moves(load->inputs[0]).is_reg();
  }

  // Only a product with a constant goes to another block, since its factors then hold no more registers than it did.
  bool can_reach(const Instruction& mul, u32 block) const {
    return definitions_.block_of(mul.results[0].reg) == block || is_constant(mul.inputs.front()) ||
           is_constant(mul.inputs[mul.op_results]);
  }

  // A product is fused only if all of its uses could take it, though some may then take another instead.
  void keep_whole_products(std::vector<Fusion>& fusions) {
    std::map<const Instruction*, u32> takers;
    for (const Fusion& fusion : fusions) ++takers[fusion.product.mul];
    std::erase_if(fusions,
                  [&](const Fusion& fusion) { return takers[fusion.product.mul] != uses_[fusion.product.mul]; });
  }

  // An add takes the product with the fewer uses, else the first. It keeps both if they have over `most_uses`.
  void choose_between_products(std::vector<Fusion>& fusions, u32 most_uses) {
    std::vector<Fusion> kept;
    for (const Fusion& fusion : fusions) {
      if (kept.empty() || kept.back().block != fusion.block || kept.back().position != fusion.position ||
          std::min(uses_[fusion.product.mul], uses_[kept.back().product.mul]) > most_uses) {
        kept.push_back(fusion);
      } else if (uses_[fusion.product.mul] < uses_[kept.back().product.mul]) {
        kept.back() = fusion;
      }
    }
    fusions = std::move(kept);
  }

  // Adds each way in which the instruction could take in a product.
  void offer(u32 block, size_t position, std::vector<Fusion>& fusions) const {
    const Instruction& add = routine_.blocks[block].code[position];
    if ((add.kind() != Kind::float_add && add.kind() != Kind::float_sub) || add.mnemonic->has_rounding()) return;
    if (product_of(add.inputs[0]).mul == product_of(add.inputs[add.op_results]).mul) return;
    for (size_t side = 0; side < 2; ++side) {
      const Value* operand = &add.inputs[side * add.op_results];
      const Product product = product_of(operand[0]);
      if (product.mul == nullptr || !can_reach(*product.mul, block)) continue;
      const KnownMnemonic& mul = *product.mul->mnemonic;
      if (mul.has_rounding() || mul.has(Modifier::sat) || mul.type != add.mnemonic->type) continue;
      if (mul.has(Modifier::ftz) != add.mnemonic->has(Modifier::ftz) ||
          (add.op_results == 2 && !is_whole(operand[0], operand[1])))
        continue;
      fusions.push_back({block, position, side, product});
    }
  }

  std::vector<Instruction> fuse(const Instruction& add, const Fusion& fusion) {
    const size_t planes = add.op_results;
    const char letter = planes == 2 ? 'd' : add.mnemonic->bits() == 16 ? 'h' : 'w';
    std::vector<Instruction> code;
    std::vector<Value> inputs = fusion.product.mul->inputs;
    const auto addend = add.inputs.begin() + static_cast<std::ptrdiff_t>((1 - fusion.side) * planes);
    inputs.insert(inputs.end(), addend, addend + static_cast<std::ptrdiff_t>(planes));
    const auto negate = [&](size_t operand) {
      std::vector<Reg> negated;
      std::vector<Value> plain;
      for (size_t i = operand * planes; i < (operand + 1) * planes; ++i) {
        negated.push_back(routine_.add_register(RegisterFile::row));
        plain.push_back(std::exchange(inputs[i], Value::reg(negated.back())));
      }
      code.push_back(routine_.make("neg." + std::string(name_of(add.mnemonic->type)), std::string(2, letter), negated,
                                   plain, add.origin));
    };
    const bool subtracts = add.kind() == Kind::float_sub;
    if (fusion.product.negated != (subtracts && fusion.side == 1)) negate(0);
    if (subtracts && fusion.side == 0) negate(2);

    Instruction& fma = code.emplace_back(routine_.make("fma.rn" + add.mnemonic->text.substr(3), std::string(4, letter),
                                                       std::vector<Reg>(planes), inputs, add.origin));
    fma.results = add.results;
    fma.guard = add.guard;
    return code;
  }

  void replace(std::map<const Instruction*, std::vector<Instruction>>& replacements) {
    for (BasicBlock& block : routine_.blocks) {
      std::vector<Instruction> code;
      for (Instruction& instruction : block.code) {
        if (auto found = replacements.extract(&instruction)) {
          code.insert(code.end(), found.mapped().begin(), found.mapped().end());
        } else {
          code.push_back(std::move(instruction));
        }
      }
      block.code = std::move(code);
    }
  }

  Routine& routine_;
  const Definitions definitions_;
  std::map<const Instruction*, u32> uses_;  // of each mul
};

}  // namespace

void contract(Routine& routine) { Contractor(routine).run(); }

}  // namespace warpsim::ir
