// A design space: its axes, and the points of it that a sweep runs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/yaml.h"

namespace warpsim {

constexpr u64 kMaxSweepRuns = 100'000;  // points times workloads

struct AxisValue {
  std::string text;              // as --set, --param or --gpu takes it
  std::optional<double> number;  // a size is in bytes

  bool same_as(const AxisValue& other) const { return number ? number == other.number : text == other.text; }
};

// A config key, "gpu" or "params.NAME", and the values that it takes.
struct Variation {
  std::string key;
  std::vector<AxisValue> values;
  Yaml where;
};

// `values` is a value, a range, or a list of those. A range is A..B, A..B:STEP, A..B:xFACTOR, or a map with `from`,
// `to` and one of `step`, `times` and `count`.
Variation read_variation(const std::string& key, const Yaml& values);
// KEY=A,B,C, from the flag of that name.
Variation parse_variation(const std::string& flag, const std::string& text);

// One variation, or several that move together.
struct Axis {
  std::vector<Variation> members;

  u32 size() const { return static_cast<u32>(members[0].values.size()); }
  std::string name() const;
  std::string label(u32 step) const;
};

// Each item of `together` is a list of keys.
std::vector<Axis> make_axes(std::vector<Variation> variations, const std::vector<Yaml>& together);

using Point = std::vector<u32>;  // a step on each axis

struct Space {
  std::vector<Axis> axes;
  std::vector<Point> points;  // in order, the last axis fastest
  size_t baseline = 0;        // index into `points`
  bool is_sample = false;
  bool is_one_at_a_time = false;  // each point leaves the baseline on one axis at most

  std::vector<std::string> keys() const;
  std::vector<AxisValue> values_at(const Point& point) const;  // beside keys()
  std::string describe(const Point& point) const;              // "l2.size=25MiB, gpu=a100"
  std::optional<size_t> index_of(const Point& point) const;
};

// Every point, or `sample` of them with the baseline among them. A larger sample of the same seed holds a smaller one.
Space make_space(std::vector<Axis> axes, const Point& baseline, std::optional<u64> sample, u64 seed);
Space make_one_at_a_time_space(std::vector<Axis> axes, const Point& baseline);

}  // namespace warpsim
