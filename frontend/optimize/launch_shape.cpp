// Changes to how many of a kernel's blocks an SM holds, and to their size.
#include <algorithm>

#include "frontend/optimize/passes.h"
#include "frontend/replay/ptx_remarks.h"

namespace warpsim {
namespace {

using ptx::Instruction;
using ptx::Opcode;
using ptx::Operand;
using ptx::Special;

// The most registers with which an SM holds more blocks of the launch than it does with `registers`.
std::optional<u32> next_cap(const Config& config, const LaunchNote& launch, u32 registers) {
  constexpr u32 kFewestRegisters = 24;
  const SmConfig& sm = config.sm;
  const u64 warps = ceil_div(launch.block.volume(), kWarpSize);
  const auto blocks_with = [&](u32 count) {
    const u64 per_warp = round_up(count * kWarpSize, sm.register_granule);
    return std::min<u64>({sm.registers / sm.schedulers / per_warp * sm.schedulers / warps,
                          sm.max_threads / kWarpSize / warps, sm.max_blocks,
                          launch.shared_bytes != 0 ? config.shared.carve_outs.back() * 1024 / launch.shared_bytes : ~0U,
                          ceil_div(launch.grid.volume(), config.layout.sm_count())});
  };
  for (u32 cap = registers; cap >= kFewestRegisters; --cap) {
    if (blocks_with(cap) > blocks_with(registers)) return cap;
  }
  return std::nullopt;
}

// Whether a kernel sees its place only as blockIdx.x * blockDim.x + threadIdx.x, and its grid only as blockDim.x *
// gridDim.x, and its threads never work together.
class GroupingProof {
 public:
  explicit GroupingProof(const FunctionEdit& code) : code_(code) {}

  bool holds() const {
    const std::vector<Instruction>& body = code_.function.body;
    return std::ranges::all_of(body, [&](const Instruction& one) { return works_alone(one) && hides_grouping(one); });
  }

 private:
  bool works_alone(const Instruction& instruction) const {
    using enum Opcode;
    const ptx::Mnemonic& name = instruction.mnemonic;
    if (name.has_any({ptx::Space::shared, ptx::Space::shared_cluster, ptx::Modifier::cta})) return false;
    // Nothing can tell that there was a barrier just before the end.
    if (name.is_any({bar, barrier}))
      return &instruction != &code_.function.body.back() && (&instruction)[1].mnemonic.is(ret) &&
             !(&instruction)[1].guard;
    return is_pure(instruction) || name.is_any({ld, st, atom, red, tex, bra, call, ret, exit});
  }

  enum class Part : u8 { other, thread, block, size, count, start };  // start is block * size

  Part part_of(const Operand& operand) const {
    if (operand.kind == Operand::Kind::special) {
      switch (static_cast<Special>(operand.index)) {
        case Special::tid_x: return Part::thread;
        case Special::ctaid_x: return Part::block;
        case Special::ntid_x: return Part::size;
        case Special::nctaid_x: return Part::count;
        default: return Part::other;
      }
    }
    if (!is_register(operand) || code_.flow.writers(operand.index).size() != 1) return Part::other;
    return part_made_by(*code_.flow.writers(operand.index)[0]);
  }

  Part part_made_by(const Instruction& writer) const {
    const auto special = [&](const Operand& operand) {
      const Instruction* move = is_register(operand) ? code_.flow.source_of(writer, operand) : nullptr;
      const Operand& value = move != nullptr && move->mnemonic.is(Opcode::mov) ? move->operands[1] : operand;
      return value.kind == Operand::Kind::special ? part_of(value) : Part::other;
    };
    if (writer.guard) return Part::other;
    if (writer.mnemonic.is(Opcode::mov) && writer.operands[1].kind == Operand::Kind::special)
      return part_of(writer.operands[1]);
    const bool is_start =
        writer.mnemonic.is(Opcode::mul) && writer.mnemonic.has(ptx::Modifier::lo) &&
        std::set{special(writer.operands[1]), special(writer.operands[2])} == std::set{Part::block, Part::size};
    return is_start ? Part::start : Part::other;
  }

  bool hides_grouping(const Instruction& instruction) const {
    using enum Part;
    const ptx::Mnemonic& name = instruction.mnemonic;
    std::vector<Part> parts;
    bool names_other_special = false;
    ptx::for_each_operand(instruction.operands, [&](const Operand& operand) {
      if (&operand != instruction.operands.data()) parts.push_back(part_of(operand));
      // In a launch along x, the other axes are constants.
      const auto special = static_cast<Special>(operand.index);
      names_other_special |= operand.kind == Operand::Kind::special && special > Special::nctaid_z &&
                             !(special >= Special::ctaid_x && special <= Special::ctaid_z) &&
                             !(special >= Special::tid_x && special <= Special::tid_z);
    });
    if (names_other_special) return false;
    if (std::ranges::count(parts, other) == std::ssize(parts)) return true;
    if (part_made_by(instruction) != other) return part_of(instruction.operands[0]) != other;
    if (parts.size() < 2 || name.bits() != 32 || name.has_any({ptx::Modifier::hi, ptx::Modifier::wide})) return false;
    const std::set pair{parts[0], parts[1]};
    if (name.is(Opcode::add)) return pair == std::set{start, thread};
    if (name.is(Opcode::mul)) return pair == std::set{size, count};
    return name.is(Opcode::mad) &&
           (parts[2] == thread ? pair == std::set{block, size} : parts[2] == other && pair == std::set{size, count});
  }

  const FunctionEdit& code_;
};

}  // namespace

void cap_registers(FunctionEdit& code) {
  // A kernel that trades registers between its warps needs the number that it was built for.
  const auto trades = [](const Instruction& one) { return one.mnemonic.is(Opcode::setmaxnreg); };
  if (code.facts.launches.empty() || std::ranges::any_of(code.function.body, trades)) return;
  const LaunchNote& longest = *std::ranges::max(code.facts.launches, {}, &LaunchNote::ns);
  std::optional<u32> cap = longest.registers;
  for (u32 step = 0; step <= code.setting && cap; ++step) cap = next_cap(*code.facts.config, longest, *cap);
  if (!cap) return;
  code.edit.set_register_cap(code.function, *cap);
  code.note(code.function.body.front());
  code.result.register_cap = cap;
  code.result.details.insert(fmt::format("at {} registers", *cap));
}

void resize_blocks(FunctionEdit& code) {
  constexpr auto kSizes = std::to_array<u32>({64, 256, 512});
  const u32 size = kSizes.at(code.setting);
  const ptx::Definition& kernel = code.function;
  if (code.facts.launches.empty() || kernel.required_threads || kernel.required_cluster || kernel.explicit_cluster ||
      (kernel.max_threads && kernel.max_threads->volume() < size) || code.has_calls()) {
    return;
  }
  const auto changes = [&](const LaunchNote* launch) {
    return launch->block.x != size && regrouped_grid(launch->grid, launch->block, size).has_value();
  };
  if (std::ranges::none_of(code.facts.launches, changes) || !GroupingProof(code).holds()) return;
  code.note(kernel.body.front());
  code.result.block_size = size;
  code.result.details.insert(fmt::format("{} threads a block", size));
}

}  // namespace warpsim
