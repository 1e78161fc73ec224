#include "frontend/optimize/output_changes.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "frontend/workload/element.h"
#include "frontend/workload/mismatch.h"

namespace warpsim {
namespace {

bool is_subnormal(ptx::Type type, double value) {
  const double least = type == ptx::Type::f64 ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min();
  return value != 0 && std::abs(value) < least;
}

OutputChange compare_readouts(const Readout& original, const Readout& other, std::optional<double> tolerance) {
  OutputChange change{original.name};
  const std::vector<u8> before = original.read(), after = other.read();
  if (before == after) return change;
  if (before.size() != after.size()) return {original.name, before.size(), HUGE_VAL, 0, false};
  for (u64 i = 0; i < before.size() / bytes_of(original.type); ++i) {
    const double was = element_value(original.type, before, i).real, is = element_value(original.type, after, i).real;
    if (std::isfinite(was)) change.scale = std::max(change.scale, std::abs(was));
    if (was == is || (std::isnan(was) && std::isnan(is))) continue;
    ++change.changed;
    const bool is_integer =
        original.may_hold_integers && (is_subnormal(original.type, was) || is_subnormal(original.type, is));
    const bool has_size = std::isfinite(was - is) && !original.must_be_exact && !is_integer;
    change.largest = std::max(change.largest, has_size ? std::abs(was - is) : HUGE_VAL);
  }
  change.within_tolerance = tolerance ? change.largest <= *tolerance * change.scale
                                      : find_mismatch(original.type, original.tolerance, after, before).empty();
  return change;
}

}  // namespace

std::vector<OutputChange> compare_outputs(const SubjectRun& before, const SubjectRun& after,
                                          std::optional<double> tolerance) {
  if (before.outputs.size() != after.outputs.size()) return {{"the number of outputs", 1, HUGE_VAL, 0, false}};
  std::vector<OutputChange> changes;
  std::map<std::string, size_t> places;
  for (size_t i = 0; i < before.outputs.size(); ++i) {
    const OutputChange change = compare_readouts(before.outputs[i], after.outputs[i], tolerance);
    const auto [place, is_new] = places.emplace(change.name, changes.size());
    if (is_new) changes.push_back(change);
    OutputChange& worst = changes[place->second];
    if (std::pair(!change.within_tolerance, change.relative()) > std::pair(!worst.within_tolerance, worst.relative()))
      worst = change;
  }
  return changes;
}

bool all_within_tolerance(const std::vector<OutputChange>& changes) {
  return std::ranges::all_of(changes, &OutputChange::within_tolerance);
}

const OutputChange* largest_change(const std::vector<OutputChange>& changes) {
  const auto found = std::ranges::max_element(changes, {}, &OutputChange::relative);
  return found != changes.end() && found->changed != 0 ? &*found : nullptr;
}

}  // namespace warpsim
