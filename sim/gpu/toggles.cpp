#include "sim/gpu/toggles.h"

#include <algorithm>
#include <cstring>

#include "sim/lines.h"

namespace warpsim {
namespace {

// Shares are rounded to so many steps, so that launches which differ only by chance are reported as alike.
constexpr u64 kToggleSteps = 128;
constexpr u64 kPlacesProbed = 16;  // in each buffer
// Both are assumed. The first is for addresses and indices, the second for values that nothing has computed.
constexpr double kUsualIntegerShare = 0.2, kUsualDataShare = 0.42;

class BufferToggles {
 public:
  // `estimate` leaves zeros wherever a block that it passed over would have written, and those say nothing.
  explicit BufferToggles(Mode mode) : passes_over_zeros_(mode == Mode::estimate) {}

  // A buffer of zeros beside others is most likely an output that is yet to be written, so it is left out.
  void probe(const Region* region, u64 address, u64 bytes) {
    if (region == nullptr || region->kind == RegionKind::pinned || !region->holds(address, bytes)) return;
    const u64 pairs = bytes / (2 * kSectorBytes), places = std::min(pairs, kPlacesProbed);
    u64 toggled = 0, places_with_bits = 0;
    for (u64 place = 0; place < places; ++place) {
      std::array<u64, 2 * kSectorBytes / sizeof(u64)> words;
      std::memcpy(words.data(), region->host_of(address + pairs * place / places * sizeof words), sizeof words);
      u64 any_bits = 0;
      for (size_t i = 0; i < words.size() / 2; ++i) {
        toggled += std::popcount(words[i] ^ words[i + words.size() / 2]);
        any_bits |= words[i];
      }
      places_with_bits += any_bits != 0 ? 1 : 0;
    }
    if (places_with_bits == 0) return;
    const u64 counted = passes_over_zeros_ ? places_with_bits : places;
    bytes_ += static_cast<double>(bytes);
    toggled_bytes_ += static_cast<double>(bytes) * static_cast<double>(toggled) / (8.0 * kSectorBytes * counted);
  }

  double share_or(double of_zeros) const { return bytes_ > 0 ? toggled_bytes_ / bytes_ : of_zeros; }

 private:
  bool passes_over_zeros_;
  double bytes_ = 0;
  double toggled_bytes_ = 0;
};

double share_in_buffers(const Launch& launch, const AddressSpace& memory) {
  BufferToggles toggles(launch.mode);
  if (!launch.stand_in) {
    for (const Region* buffer : memory.pointed_into_by(launch.parameters))
      toggles.probe(buffer, buffer->address, buffer->bytes);
    return toggles.share_or(0);
  }
  bool has_values = false;
  for (const StandIn::Operand& operand : launch.stand_in->operands) {
    const Region* region = memory.find(operand.address);
    has_values |= operand.is_read && region != nullptr && launch.mode != Mode::estimate;
    if (operand.is_read) toggles.probe(region, operand.address, operand.bytes);
  }
  return toggles.share_or(has_values ? 0 : kUsualDataShare);
}

// The system puts such memory elsewhere in each run, so arithmetic on its addresses would give another energy each
// time.
bool has_host_addresses(const Launch& launch, const AddressSpace& memory) {
  const auto is_hosts = [](const Region* region) { return region != nullptr && region->kind >= RegionKind::managed; };
  const auto names_one = [&](const Constant& constant) {
    return constant.kind == Constant::Kind::module_variable &&
           is_hosts(memory.find(launch.variable_addresses[constant.index]));
  };
  return std::ranges::any_of(memory.pointed_into_by(launch.parameters), is_hosts) ||
         std::ranges::any_of(launch.program->constants, names_one);
}

}  // namespace

void complete_toggles(LaunchResult& result, const AddressSpace& memory, bool ran_on_values) {
  const double in_buffers = share_in_buffers(result.launch, memory);
  const bool trusts_integers = !has_host_addresses(result.launch, memory);
  for (size_t i = 0; i < kSignals; ++i) {
    const auto signal = static_cast<Signal>(i);
    u64 &sampled = result.counters[sampled_bits(signal)], &toggled = result.counters[toggled_bits(signal)];
    const bool is_integer = signal == Signal::alu || signal == Signal::multiply;
    const double share = sampled != 0 && (is_integer ? trusts_integers : ran_on_values)
                             ? static_cast<double>(toggled) / static_cast<double>(sampled)
                             : (is_integer ? kUsualIntegerShare : in_buffers);
    sampled = kToggleSteps;
    toggled = std::llround(std::min(share, 1.0) * kToggleSteps);
  }
}

}  // namespace warpsim
