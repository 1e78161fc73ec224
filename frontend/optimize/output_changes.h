// How far a run's outputs lie from the original's.
#pragma once

#include "frontend/optimize/subject.h"

namespace warpsim {

struct OutputChange {
  std::string name;
  u64 changed = 0;     // elements
  double largest = 0;  // infinite if a value stopped being finite, or the change has no size
  double scale = 0;    // the largest magnitude that the output had before
  bool within_tolerance = true;

  double relative() const { return changed != 0 ? largest / scale : 0; }
};

// One for each buffer: of several copies from it, the worst. With no `tolerance`, each output has its own.
std::vector<OutputChange> compare_outputs(const SubjectRun& before, const SubjectRun& after,
                                          std::optional<double> tolerance);

bool all_within_tolerance(const std::vector<OutputChange>& changes);
// Null if nothing changed.
const OutputChange* largest_change(const std::vector<OutputChange>& changes);

}  // namespace warpsim
