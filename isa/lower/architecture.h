// How ptxas's code differs between architectures. tests/tools/score_lowering.py compares each row with the real one's.
#pragma once

#include <array>

#include "isa/lower/sass.h"

namespace warpsim::ir {

struct Architecture {
  u32 since = 0;                           // a compute capability
  bool reads_parameters_in_place = false;  // as operands, with no load
  bool has_shared_window = false;          // in which a cluster's blocks each have a place
  bool has_add_with_extreme = false;       // VIADDMNMX, and VIMNMX3
  bool has_extreme_of_three = false;       // FMNMX3
  bool has_float_pairs = false;            // FFMA2 and its kin
  bool has_wide_add = false;               // IADD.64
  Sass uniform_load = Sass::uldc;
};

constexpr auto kArchitectures = std::to_array<Architecture>({
    {.since = 0, .reads_parameters_in_place = true},
    {.since = 90, .has_shared_window = true, .has_add_with_extreme = true},
    {.since = 100,
     .has_shared_window = true,
     .has_add_with_extreme = true,
     .has_extreme_of_three = true,
     .has_float_pairs = true,
     .uniform_load = Sass::ldcu},
    {.since = 120, .has_shared_window = true, .has_wide_add = true, .uniform_load = Sass::ldcu},
});

constexpr const Architecture& architecture_of(u32 compute_capability) {
  size_t row = kArchitectures.size() - 1;
  while (kArchitectures[row].since > compute_capability) --row;
  return kArchitectures[row];
}

}  // namespace warpsim::ir
