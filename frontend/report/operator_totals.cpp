#include "frontend/report/operator_totals.h"

#include <algorithm>

namespace warpsim {
namespace {

void add_times(TimeByWay& sum, const TimeByWay& part) { std::ranges::transform(sum, part, sum.begin(), std::plus{}); }

std::string without_layer_numbers(std::string_view module) {
  std::string text;
  for (size_t at = 0; at < module.size();) {
    const std::string_view part = module.substr(at, module.find('.', at) - at);
    const size_t digits = std::min(part.find_first_not_of("0123456789"), part.size());
    const bool is_number = digits != 0 && (digits == part.size() || part[digits] == ' ');
    text.append(at == 0 ? "" : ".").append(is_number ? "*" : "").append(part.substr(is_number ? digits : 0));
    at += part.size() + 1;
  }
  return text;
}

template <class Key>
std::vector<OperatorTotal> sum_by(const std::vector<OperatorTotal>& parts, Key key_of) {
  std::vector<OperatorTotal> sums;
  std::map<OperatorCall, size_t> places;
  for (const OperatorTotal& part : parts) {
    const auto [place, is_new] = places.try_emplace(key_of(part.call), sums.size());
    if (is_new) {
      sums.push_back(part);
      continue;
    }
    OperatorTotal& sum = sums[place->second];
    sum.launches += part.launches;
    add_times(sum.ns_by_way, part.ns_by_way);
    if (part.longest_ns > sum.longest_ns) sum.longest = part.longest;
    sum.longest_ns = std::max(sum.longest_ns, part.longest_ns);
  }
  std::ranges::stable_sort(sums, std::greater{},
                           [](const OperatorTotal& sum) { return std::pair(sum.ns(), sum.launches); });
  return sums;
}

}  // namespace

std::vector<OperatorTotal> slowest_calls_first(const LaunchLog& log) { return sum_by(log.calls(), std::identity{}); }

std::vector<OperatorTotal> sum_by_operator(const LaunchLog& log) {
  return sum_by(slowest_calls_first(log), [](const OperatorCall& call) { return OperatorCall{call.name}; });
}

std::vector<OperatorTotal> sum_by_module(const LaunchLog& log) {
  std::vector<OperatorTotal> parts = slowest_calls_first(log);
  for (OperatorTotal& part : parts) part.call.module = without_layer_numbers(part.call.module);
  return sum_by(parts, [](const OperatorCall& call) {
    return OperatorCall{"", call.module, call.module.empty() ? call.source : SourceLine{}, call.is_backward};
  });
}

TimeByWay time_by_way(const LaunchLog& log) {
  TimeByWay sum{};
  for (const OperatorTotal& total : log.calls()) add_times(sum, total.ns_by_way);
  return sum;
}

}  // namespace warpsim
