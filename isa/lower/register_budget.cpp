#include "isa/lower/register_budget.h"

#include <algorithm>

namespace warpsim::ir {
namespace {

// The stack pointer, and two that the hardware keeps.
constexpr u32 kReserved = 3;
constexpr u32 kFewest = 16;     // that ptxas reports for any kernel
constexpr u32 kGranule = 8;     // registers are handed to a thread in multiples of this
constexpr u32 kSchedulers = 4;  // an SM's, each with a quarter of its registers

u32 words_in(u32 registers) { return std::max(registers, kFewest) - kReserved; }

// The most registers with which so many warps fit on each scheduler.
u32 registers_for(const Target& target, u64 warps) {
  return static_cast<u32>(target.registers_per_sm / (kSchedulers * kWarpSize * std::max<u64>(warps, 1))) / kGranule *
         kGranule;
}

// The most warps on each scheduler that leave each of them so many words.
u32 warps_with(const Target& target, u32 words) {
  u32 warps = target.threads_per_sm / (kSchedulers * kWarpSize);
  while (warps > 1 && words_in(registers_for(target, warps)) < words) --warps;
  return warps;
}

}  // namespace

RegisterBudget::RegisterBudget(const Program& program, const Target& target, const LowerOptions& options)
    : target_(target), known_(options.registers), cap_(target.max_registers) {
  const ptx::Definition& kernel = *program.kernel;
  if (const std::optional<Dim3> threads = kernel.required_threads ? kernel.required_threads : kernel.max_threads) {
    const u64 warps = ceil_div(threads->volume(), kWarpSize);
    block_warps_ = static_cast<u32>(std::min<u64>(warps, target.threads_per_sm));
    const u64 blocks =
        target.shared_per_sm / std::max<u64>(u64{program.static_shared_bytes} + target.shared_reserved, 1);
    most_warps_ = static_cast<u32>(ceil_div(std::min<u64>(blocks * block_warps_, target.threads_per_sm), kSchedulers));
    // ptxas ignores a number of blocks that cannot be resident.
    fills_cap_ = kernel.min_blocks && warps * *kernel.min_blocks * kWarpSize <= target.threads_per_sm;
    cap_ = std::min(cap_, registers_for(target, ceil_div(warps * (fills_cap_ ? *kernel.min_blocks : 1), kSchedulers)));
  }
  if (kernel.max_registers) cap_ = std::min(cap_, *kernel.max_registers);
  cap_ = std::max(cap_, kFewest);
  uses_setmaxnreg_ = std::ranges::any_of(
      kernel.body, [](const ptx::Instruction& written) { return written.mnemonic.is(ptx::Opcode::setmaxnreg); });
}

u32 RegisterBudget::limit() const {
  if (uses_setmaxnreg_) return words_in(target_.max_registers);
  return words_in(known_ ? std::min(cap_, *known_ + *known_ / target_.habits.words_per_model_error) : cap_);
}

// Where ptxas is known to have taken more than it needs, it has packed them loosely.
u32 RegisterBudget::allowance(u32 least) const {
  const u32 free = free_allowance(least);
  if (!known_ || uses_setmaxnreg_) return free;
  const u32 known = words_in(*known_);
  return std::clamp(free, known - known / (target_.habits.words_per_gap + 1), known);
}

// ptxas uses whatever costs no further occupancy.
u32 RegisterBudget::free_allowance(u32 least) const {
  if (fills_cap_ || uses_setmaxnreg_) return limit();
  u32 warps = std::min(most_warps_, warps_with(target_, least - least / target_.habits.words_per_recomputed));
  // Room for part of a block is of no use.
  if (block_warps_ != 0)
    warps = static_cast<u32>(ceil_div(warps * kSchedulers / block_warps_ * block_warps_, kSchedulers));
  return std::min(limit(), words_in(registers_for(target_, warps)));
}

u32 RegisterBudget::allowance_after(u32 allowed) const { return allowance(allowed + kGranule); }

u32 RegisterBudget::most_at_occupancy_of(u32 allowed) const {
  if (!known_ || uses_setmaxnreg_) return allowed;
  return words_in(std::min(cap_, registers_for(target_, warps_with(target_, words_in(*known_)))));
}

// Where it costs no occupancy, ptxas packs loosely: it aligns pairs and avoids registers that an access still reads.
u32 RegisterBudget::registers(u32 words, u32 highest, u32 allowed) const {
  if (known_ || uses_setmaxnreg_) return known_.value_or(cap_);
  const u32 loose = words + words / target_.habits.words_per_gap + target_.habits.spare_registers;
  return std::clamp(std::min(std::max(loose, highest), allowed) + kReserved, kFewest, cap_);
}

}  // namespace warpsim::ir
