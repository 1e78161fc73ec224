#include "frontend/sweep/space.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "frontend/workload/contents.h"
#include "frontend/workload/thousands.h"
#include "sim/config/load.h"
#include "support/text.h"
#include "support/text_file.h"

namespace warpsim {
namespace {

struct Quantity {
  double value = 0;
  bool is_size = false;  // it was written with a unit
  bool is_integer = true;
};

std::optional<Quantity> parse_quantity(std::string_view text) {
  if (const auto number = parse_number(text)) return Quantity{number->real, false, number->form != Number::Form::real};
  if (const auto bytes = parse_size(text)) return Quantity{static_cast<double>(*bytes), true};
  return std::nullopt;
}

struct Range {
  Quantity from;
  Quantity to;
  std::optional<Quantity> step;
  std::optional<double> factor;
  std::optional<u64> count;
};

std::optional<Range> read_range(const Yaml& node) {
  const auto quantity = [&](std::string_view text) {
    const auto parsed = parse_quantity(text);
    if (parsed && std::isfinite(parsed->value)) return *parsed;
    throw node.error(fmt::format("'{}' in this range is not a number", text),
                     "ranges look like 1..8, 0..64:16 or 1MiB..64MiB:x2");
  };
  if (node.is_map() && (node.find("from") || node.find("to"))) {
    node.allow_keys({"from", "to", "step", "times", "count"}, "a range");
    Range range{quantity(node.at("from").text()), quantity(node.at("to").text())};
    if (node.entries().size() > 3) throw node.error("a range takes only one of step, times and count");
    if (const auto step = node.find("step")) range.step = quantity(step->text());
    if (const auto times = node.find("times")) range.factor = quantity(times->text()).value;
    if (const auto count = node.find("count")) range.count = count->whole(2, kMaxSweepRuns);
    return range;
  }
  const std::string_view text = node.is_scalar() ? node.text() : std::string_view{};
  const size_t dots = text.find(".."), colon = text.find(':', dots);
  if (dots == std::string_view::npos || !parse_quantity(text.substr(0, dots))) return std::nullopt;
  Range range{quantity(text.substr(0, dots)), quantity(text.substr(dots + 2, colon - dots - 2))};
  if (colon == std::string_view::npos) return range;
  const std::string_view stride = trimmed(text.substr(colon + 1));
  if (stride.starts_with('x') || stride.starts_with('*')) {
    range.factor = quantity(stride.substr(1)).value;
  } else {
    range.step = quantity(stride);
  }
  return range;
}

void expand(const Yaml& node, const Range& range, std::vector<AxisValue>& values) {
  constexpr double kSlack = 1e-9;  // so that rounding does not drop the last value
  const double from = range.from.value, to = range.to.value;
  const double step = range.count  ? (to - from) / static_cast<double>(*range.count - 1)
                      : range.step ? std::copysign(range.step->value, to - from)
                                   : std::copysign(1.0, to - from);
  const double strides = range.factor ? std::log(to / from) / std::log(*range.factor) : (to - from) / step;
  if (!(strides >= 0) || std::isinf(strides) || range.factor == 0) throw node.error("this range never reaches its end");
  if (strides >= kMaxSweepRuns) {
    throw node.error(fmt::format("this range has more than the limit of {} values", kMaxSweepRuns),
                     "give it a larger step");
  }
  const bool is_size = range.from.is_size || range.to.is_size;
  const bool is_integer = range.from.is_integer && range.to.is_integer && (!range.step || range.step->is_integer);
  if (is_size && std::min(from, to) < 0) throw node.error("a size cannot be negative");
  const size_t first = values.size();
  for (u32 i = 0; i <= strides + kSlack; ++i) {
    double value = range.factor ? from * std::pow(*range.factor, i) : from + step * i;
    value = is_integer || is_size ? std::round(value) : with_digits(value, 12);
    // With a decimal point, the value is a float wherever it is used.
    std::string text = is_size ? size_text(static_cast<u64>(std::min(value, 0x1p63))) : number_text(value);
    if (!is_integer && !is_size && text.find_first_of(".e") == std::string::npos) text += ".0";
    if (values.size() == first || values.back().number != value) values.push_back({std::move(text), value});
  }
}

AxisValue single_value(const std::string& key, const Yaml& node) {
  if (node.is_null()) throw node.error("a value is missing");
  if (key == "gpu") {
    const BuiltinConfig* builtin = find_builtin_config(node.text());
    const bool is_path = node.text().find_first_of("./\\") != std::string::npos;
    return {builtin != nullptr ? std::string(builtin->name)
            : is_path          ? path_beside(node.file(), node.text())
                               : node.text()};
  }
  const auto quantity = node.is_scalar() ? parse_quantity(node.text()) : std::nullopt;
  return {node.flow_text(), quantity && std::isfinite(quantity->value) ? std::optional(quantity->value) : std::nullopt};
}

}  // namespace

Variation read_variation(const std::string& key, const Yaml& values) {
  refuse_split_number(values);
  Variation variation{key, {}, values};
  for (const Yaml& item : values.one_or_more()) {
    if (const auto range = read_range(item)) {
      expand(item, *range, variation.values);
    } else {
      variation.values.push_back(single_value(key, item));
    }
    if (variation.values.size() > kMaxSweepRuns) {
      throw values.error(fmt::format("'{}' has more than the limit of {} values", key, kMaxSweepRuns));
    }
  }
  if (variation.values.empty()) throw values.error(fmt::format("'{}' has no values", key));
  return variation;
}

Variation parse_variation(const std::string& flag, const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos) {
    throw InputError(fmt::format("{} {}: expected KEY=VALUE", flag, text), "for example, --vary l2.size=25MiB,50MiB");
  }
  const Yaml values = parse_yaml_argument('[' + text.substr(equals + 1) + ']', flag + ' ' + text);
  refuse_split_number(values, text.substr(equals + 1));
  return read_variation(std::string(trimmed(std::string_view(text).substr(0, equals))), values);
}

std::string Axis::name() const {
  std::vector<std::string> keys(members.size());
  std::ranges::transform(members, keys.begin(), &Variation::key);
  return join(keys, " & ");
}

std::string Axis::label(u32 step) const {
  std::vector<std::string> texts(members.size());
  std::ranges::transform(members, texts.begin(), [&](const Variation& member) { return member.values[step].text; });
  return join(texts, " & ");
}

std::vector<Axis> make_axes(std::vector<Variation> variations, const std::vector<Yaml>& together) {
  std::vector<std::string> keys;
  std::vector<Axis> axes;
  for (Variation& variation : variations) {
    if (std::ranges::count(keys, variation.key) != 0) {
      throw variation.where.error(fmt::format("'{}' is varied twice", variation.key));
    }
    keys.push_back(variation.key);
    axes.push_back({{std::move(variation)}});
  }
  const auto axis_of = [&](const Yaml& key) {
    const std::string& name = keys[key.choice(keys, "varied key")];
    return std::ranges::find_if(
        axes, [&](const Axis& axis) { return std::ranges::count(axis.members, name, &Variation::key) != 0; });
  };
  for (const Yaml& group : together) {
    for (const Yaml& key : group.items()) {
      const auto leader = axis_of(group.items()[0]), follower = axis_of(key);
      if (leader == follower) continue;
      if (leader->size() != follower->size()) {
        throw key.error(fmt::format("'{}' has {} and '{}' has {}, so they cannot move together", leader->name(),
                                    plural(leader->size(), "value"), follower->name(), follower->size()));
      }
      leader->members.insert(leader->members.end(), follower->members.begin(), follower->members.end());
      axes.erase(follower);
    }
  }
  return axes;
}

std::vector<std::string> Space::keys() const {
  std::vector<std::string> keys;
  for (const Axis& axis : axes) {
    for (const Variation& member : axis.members) keys.push_back(member.key);
  }
  return keys;
}

std::vector<AxisValue> Space::values_at(const Point& point) const {
  std::vector<AxisValue> values;
  for (size_t i = 0; i < axes.size(); ++i) {
    for (const Variation& member : axes[i].members) values.push_back(member.values[point[i]]);
  }
  return values;
}

std::string Space::describe(const Point& point) const {
  std::vector<std::string> parts;
  for (size_t i = 0; i < axes.size(); ++i) {
    if (is_one_at_a_time && point[i] == points[baseline][i]) continue;
    for (const Variation& member : axes[i].members) parts.push_back(member.key + '=' + member.values[point[i]].text);
  }
  return parts.empty() ? "the baseline" : join(parts, ", ");
}

std::optional<size_t> Space::index_of(const Point& point) const {
  const auto found = std::ranges::lower_bound(points, point);
  return found != points.end() && *found == point ? std::optional<size_t>(found - points.begin()) : std::nullopt;
}

Space make_space(std::vector<Axis> axes, const Point& baseline, std::optional<u64> sample, u64 seed) {
  double size = 1;
  for (const Axis& axis : axes) size *= axis.size();
  Space space{.axes = std::move(axes), .is_sample = sample && static_cast<double>(*sample) < size};
  if (const double count = space.is_sample ? static_cast<double>(*sample) : size; count > kMaxSweepRuns) {
    throw InputError(fmt::format("the sweep has {:.0f} points, and the limit is {}", count, kMaxSweepRuns),
                     "--sample N takes a random part of a large space");
  }
  Point point(space.axes.size());
  if (space.is_sample) {
    std::set<Point> drawn{baseline};
    for (u64 draws = 0; drawn.size() < *sample; drawn.insert(point)) {
      for (size_t i = 0; i < point.size(); ++i) point[i] = splitmix64(seed, draws++) % space.axes[i].size();
    }
    space.points.assign(drawn.begin(), drawn.end());
  } else {
    for (u64 index = 0; index < static_cast<u64>(size); ++index) {
      for (u64 i = point.size(), rest = index; i-- > 0; rest /= space.axes[i].size())
        point[i] = rest % space.axes[i].size();
      space.points.push_back(point);
    }
  }
  space.baseline = space.index_of(baseline).value();
  return space;
}

Space make_one_at_a_time_space(std::vector<Axis> axes, const Point& baseline) {
  u64 count = 1;
  for (const Axis& axis : axes) count += axis.size() - 1;
  if (count > kMaxSweepRuns)
    throw InputError(fmt::format("the sweep has {} points, and the limit is {}", count, kMaxSweepRuns));
  std::set<Point> points{baseline};
  for (size_t i = 0; i < axes.size(); ++i) {
    Point point = baseline;
    for (point[i] = 0; point[i] < axes[i].size(); ++point[i]) points.insert(point);
  }
  Space space{.axes = std::move(axes), .points = {points.begin(), points.end()}, .is_one_at_a_time = true};
  space.baseline = space.index_of(baseline).value();
  return space;
}

}  // namespace warpsim
