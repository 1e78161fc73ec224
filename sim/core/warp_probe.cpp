#include "sim/core/warp_probe.h"

#include <cstring>

#include "isa/lower/operands.h"
#include "isa/tensor/matrix_product.h"
#include "sim/exec/executor.h"

namespace warpsim {
namespace {

constexpr u32 kWordBits = 32;
constexpr u32 kAddressPlanes = 2;
constexpr u32 kLanesASector = 8;  // of words
constexpr u32 kFactorWordsSampled = 8;

// Of the op's own machine instruction.
OpClass class_run_by(const Executor& executor, const Op& op) {
  return op.machine != (&op)[1].machine ? executor.grid().program.machine[op.machine].op_class : OpClass::none;
}

// Calls `visit(lane, other)` for a few pairs of active lanes that lie a sector apart, if they hold words.
template <class Visit>
void for_lanes_a_sector_apart(LaneMask active, Visit visit) {
  LaneMask firsts = active & active >> kLanesASector;
  const u32 distance = firsts != 0 ? kLanesASector : 1;
  if (firsts == 0) firsts = active & active >> 1U;
  constexpr LaneMask kSpread = 0x00210841;
  for (const u32 lane : Bits{(firsts & kSpread) != 0 ? firsts & kSpread : firsts & -firsts})
    visit(lane, lane + distance);
}

}  // namespace

void WarpProbe::count(Signal signal, u32 bits, u32 toggled) const {
  (*counters)[sampled_bits(signal)] += bits;
  (*counters)[toggled_bits(signal)] += toggled;
}

// Approximation: a pipe's last instruction is taken to be this warp's last in that pipe.
void WarpProbe::sample_ports(const Executor& executor, const Op& op, LaneMask active, bool of_results) {
  const std::optional<Signal> signal = pipe_signal_of(class_run_by(executor, op));
  if (!signal) return;
  auto& ports = ports_[static_cast<size_t>(*signal)];
  u32 port = of_results ? kInputPorts : 0, bits = 0, toggled = 0;
  const u32 end_port = of_results ? kPorts : kInputPorts, end = of_results ? op.results : op.results + op.inputs;
  for (u32 operand = of_results ? 0 : op.results; operand != end && port != end_port; ++operand) {
    if (is_predicate(op, operand)) continue;
    const Row& row = executor.in(op.operands[operand]);
    for (u32 i = 0; i < kLanesSampled; ++i) {
      const u32 lane = i * (kWarpSize / kLanesSampled + 1);
      if ((active >> lane & 1U) == 0) continue;
      bits += kWordBits;
      toggled += std::popcount(std::exchange(ports[port][i], row[lane]) ^ row[lane]);
    }
    ++port;
  }
  count(*signal, bits, toggled);
}

// A bus carries one sector after another.
void WarpProbe::sample_moved(const Executor& executor, const Op& op, LaneMask active, u32 first_operand,
                             u32 planes) const {
  const ptx::Space space = op.access.space;
  if (space == ptx::Space::param || space == ptx::Space::constant || op.access.in_registers) return;
  const bool is_matrix = op.action == Action::load_matrix || op.action == Action::store_matrix;
  const Signal signal = is_matrix || space == ptx::Space::shared || space == ptx::Space::shared_cluster ? Signal::shared
                        : op.action == Action::load                                                     ? Signal::read
                                                    : Signal::written;
  const u32 width = is_matrix ? kWordBits : std::min<u32>(ptx::bits_of(op.access.type), kWordBits);
  u32 bits = 0, toggled = 0;
  for (u32 plane = 0; plane < planes; ++plane) {
    const Row& row = executor.in(op.operands[first_operand + plane]);
    for_lanes_a_sector_apart(active, [&](u32 lane, u32 other) {
      bits += width;
      toggled += std::popcount((row[lane] ^ row[other]) << (kWordBits - width));
    });
  }
  count(signal, bits, toggled);
}

// Its bytes have just landed in shared memory, and pass through no register.
void WarpProbe::sample_copied(const Executor& executor, const Op& op, LaneMask active) const {
  const std::span<const u8> shared = executor.block().shared;
  const auto word_of = [&](u32 lane) {
    const u64 address = executor.in(op.input(0))[lane] + static_cast<u32>(op.offset);
    u32 word = 0;
    if (address + sizeof word <= shared.size()) std::memcpy(&word, &shared[address], sizeof word);
    return word;
  };
  for_lanes_a_sector_apart(active, [&](u32 lane, u32 other) {
    const u32 toggled = std::popcount(word_of(lane) ^ word_of(other));
    for (const Signal signal : {Signal::read, Signal::shared}) count(signal, kWordBits, toggled);
  });
}

void WarpProbe::sample_neighbours(const u32* words) const {
  u32 toggled = 0;
  for (u32 i = 1; i < kFactorWordsSampled; ++i) toggled += std::popcount(words[i] ^ words[i - 1]);
  count(Signal::tensor, (kFactorWordsSampled - 1) * kWordBits, toggled);
}

// A multiplier of a tensor core takes one element after another.
void WarpProbe::sample_factors(const Executor& executor, const Op& op) const {
  const auto in_registers = [&](u32 input) { sample_neighbours(executor.in(op.input(input)).lanes); };
  const auto in_shared = [&](u32 descriptor) {
    const std::span<const u8> shared = executor.block().shared;
    const u32 address = (executor.in(op.input(descriptor))[0] & 0x3fffU) << 4U;
    std::array<u32, kFactorWordsSampled> words;
    if (address + sizeof words > shared.size()) return;
    std::memcpy(words.data(), &shared[address], sizeof words);
    sample_neighbours(words.data());
  };
  if (op.action != Action::warpgroup_mma) {
    in_registers(0);
    if (op.inputs > op.results) in_registers(op.inputs - op.results - 1U);
  } else if (MatrixFlags::of(op).a_in_registers) {
    in_registers(op.results);
    in_shared(op.results + 4U);
  } else {
    in_shared(op.results);
    in_shared(op.results + 2U);
  }
}

void WarpProbe::keep_addresses(const Executor& executor, const Op& op, LaneMask active) {
  addresses.clear();
  if (op.action != Action::load && op.action != Action::store && op.action != Action::atomic) return;
  addresses.resize(kWarpSize);
  for (const u32 lane : Bits{active}) addresses[lane] = executor.input64(op, 0, lane) + op.offset;
}

void WarpProbe::before(const Executor& executor, const Op& op, LaneMask active) {
  if (is_watched_) keep_addresses(executor, op, active);
  if (!is_sampled_) return;
  if (op.action == Action::store || op.action == Action::store_matrix) {
    sample_moved(executor, op, active, kAddressPlanes, op.inputs - kAddressPlanes);
  } else if (op.action == Action::warpgroup_mma ||
             (op.action == Action::compute && op.results > 1 && class_run_by(executor, op) == OpClass::tensor)) {
    if (active == kAllLanes && op.inputs != 0) sample_factors(executor, op);
  } else if (op.action == Action::compute) {
    sample_ports(executor, op, active, false);
  }
}

void WarpProbe::after(const Executor& executor, const Op& op, LaneMask active) {
  if (!is_sampled_) return;
  if (op.action == Action::compute) sample_ports(executor, op, active, true);
  if (op.action == Action::load || op.action == Action::load_matrix) sample_moved(executor, op, active, 0, op.results);
  if (op.action == Action::copy_async) sample_copied(executor, op, active);
}

}  // namespace warpsim
