#include "sim/gpu/timing.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/memory/memory_system.h"

namespace warpsim {
namespace {

template <class Numbers>
void carry_each_on(Numbers& numbers, const Numbers& before, double steps) {
  using Words = std::array<u64, sizeof(Numbers) / sizeof(u64)>;
  auto words = std::bit_cast<Words>(numbers);
  const auto earlier = std::bit_cast<Words>(before);
  for (size_t i = 0; i < words.size(); ++i)
    words[i] += std::llround(static_cast<double>(words[i] - std::min(words[i], earlier[i])) * steps);
  numbers = std::bit_cast<Numbers>(words);
}

}  // namespace

Timing timing_of(LaunchResult result, const Config& config) {
  const Clocks clocks = config.clocks();
  return {.cycles = result.end - result.start - clocks.whole_cycles(config.dispatch.start_ns) -
                    clocks.whole_cycles(config.dispatch.end_ns),
          .error = result.sampling->error_estimate,
          .counters = result.counters,
          .instructions = std::move(result.instructions),
          .policy_counters = std::move(result.policy_counters)};
}

Timing carry_on(const Timing& shorter, Timing longer, double steps, const Config& config) {
  carry_each_on(longer.cycles, shorter.cycles, steps);
  carry_each_on(longer.counters, shorter.counters, steps);
  for (size_t pc = 0; pc < longer.instructions.size(); ++pc)
    carry_each_on(longer.instructions[pc], shorter.instructions[pc], steps);
  for (const auto& [name, earlier] : shorter.policy_counters)
    carry_each_on(longer.policy_counters[name], earlier, steps);
  // A run's end is uncertain by about a trip to L2.
  longer.error += steps * static_cast<double>(epoch_length(config)) / static_cast<double>(longer.cycles);
  return longer;
}

}  // namespace warpsim
