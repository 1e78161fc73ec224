#include "frontend/optimize/buffer_types.h"

#include <algorithm>

#include "frontend/optimize/pointers.h"

namespace warpsim {
namespace {

using ptx::Instruction;
using ptx::Opcode;
using ptx::Operand;
using ptx::Type;

// A store's own type may only give a width, so this follows the value back to what computed it. Nothing for a value
// that is a literal, or was only loaded.
std::optional<Type> computed_type(const Flow& flow, const Operand& value, u32 depth) {
  if (depth == 0) return {};
  if (!value.parts.empty()) return computed_type(flow, value.parts[0], depth - 1);
  if (!is_register(value)) return {};
  for (const Instruction* writer : flow.writers(value.index)) {
    const ptx::Mnemonic& name = writer->mnemonic;
    if (is_float(name.type) && !name.is(Opcode::set)) return name.type;
    if (name.is_any({Opcode::mov, Opcode::selp, Opcode::shfl})) {
      if (const auto type = computed_type(flow, writer->operands[1], depth - 1)) return type;
      if (name.is(Opcode::selp)) return computed_type(flow, writer->operands[2], depth - 1).value_or(name.type);
    } else if (!name.is(Opcode::ld)) {
      return name.type;
    }
  }
  return {};
}

std::optional<Type> stored_type(const Flow& flow, const Instruction& store) {
  constexpr u32 kStepsFollowed = 6;
  const ptx::Mnemonic& name = store.mnemonic;
  std::optional<Type> type = name.source;
  if (name.is(Opcode::st) && !is_float(*type)) type = computed_type(flow, store.operands[1], kStepsFollowed);
  if (!type || !name.is_any({Opcode::st, Opcode::atom, Opcode::red, Opcode::wmma})) return {};
  if (type == Type::f16x2) return Type::f16;
  if (type == Type::bf16x2) return Type::bf16;
  if (type == Type::f16 || type == Type::bf16 || type == Type::f32 || type == Type::f64) return type;
  // PTX does not keep the sign. These are the likelier ones.
  const u32 bits = bits_of(name.source);
  return bits == 8 ? Type::u8 : bits == 16 ? Type::s16 : bits == 32 ? Type::s32 : Type::s64;
}

}  // namespace

BufferTypes::BufferTypes(const Code& code, const RunLog& log) {
  std::map<std::pair<u64, std::string>, FunctionFacts> kernels;
  for (const LaunchNote& launch : log.launches) {
    if (code.modules.contains(launch.module)) kernels[{launch.module, launch.kernel}].launches.push_back(&launch);
  }
  std::set<const ptx::Definition*> seen;
  for (const auto& [kernel, facts] : kernels) {
    const ptx::Module& module = *code.modules.at(kernel.first);
    for (std::vector<u32> work{*module.kernel_named(kernel.second)}; !work.empty();) {
      const ptx::Definition& function = module.definition(work.back());
      work.pop_back();
      if (is_libdevice(function) || function.body.empty() || !seen.insert(&function).second) continue;
      see_stores(module, function, function.is_kernel ? facts : FunctionFacts{});
      for (const Instruction& instruction : function.body) {
        for (const Operand& operand : instruction.operands) {
          if (operand.kind == Operand::Kind::function && !module.functions[operand.index].is_kernel)
            work.push_back(operand.index);
        }
      }
    }
  }
  for (size_t round = 0; round < 2; ++round) {
    for (const auto& [to, from] : log.copies) stored_[to].merge(std::set(stored_[from]));
  }
}

void BufferTypes::see_stores(const ptx::Module& module, const ptx::Definition& function, const FunctionFacts& facts) {
  const Flow flow(function);
  const Pointers pointers(module, function, facts);
  for (const Instruction& store : function.body) {
    const ptx::Space space = space_of(store);
    if (!writes_memory(store) || (space != ptx::Space::global && space != ptx::Space::generic)) continue;
    const std::optional<Type> type = stored_type(flow, store);
    if (!type) continue;
    const PointerRoots roots = pointers.roots_of(*address_in(store));
    if (!roots.is_certain()) stored_anywhere_.insert(*type);
    for (const PointerRoot& root : roots.known) {
      if (root.variable != nullptr) {
        stored_[root.variable->name].insert(*type);
        continue;
      }
      for (const LaunchNote* launch : facts.launches) {
        if (launch->buffers.contains(root.parameter)) stored_[launch->buffers.at(root.parameter)].insert(*type);
      }
    }
  }
}

void BufferTypes::describe(Readout& readout, u64 offset, u64 bytes) const {
  const auto found = stored_.find(readout.name);
  const std::set<Type>& types = found != stored_.end() && !found->second.empty() ? found->second : stored_anywhere_;
  std::vector<Type> floats;
  std::ranges::copy_if(types, std::back_inserter(floats), ptx::is_float);
  const bool is_clear = (floats.size() == 1 || types.size() == 1) && readout.name != "printf";
  const Type type = !is_clear ? Type::u8 : floats.empty() ? *types.begin() : floats[0];
  readout.must_be_exact = !is_clear || offset % bytes_of(type) != 0 || bytes % bytes_of(type) != 0;
  readout.type = readout.must_be_exact ? Type::u8 : type;
  readout.may_hold_integers = is_float(readout.type) && types.size() > 1;
}

}  // namespace warpsim
