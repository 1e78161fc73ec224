#include <fmt/core.h>

#include "frontend/code/modules.h"
#include "frontend/report/operator_totals.h"
#include "frontend/views/terminal.h"

namespace warpsim {
namespace {

constexpr size_t kMostOperatorRows = 12;
constexpr size_t kWidestOperator = 40;
constexpr size_t kWidestModule = 56;
constexpr auto kWaysInWords = std::to_array<std::string_view>({"own PTX", "stand-in", "traffic"});

std::string ways_text(const TimeByWay& ns) {
  std::vector<std::string> ways;
  for (size_t way = 0; way < ns.size(); ++way) {
    if (ns[way] > 0) ways.emplace_back(kWaysInWords[way]);
  }
  return join(ways, ", ");
}

// A path's end says the most.
std::string module_text(const OperatorCall& call) {
  std::string text = call.module.empty() ? "(no module)" : printable(call.module);
  if (text.size() > kWidestModule)
    text = "..." + text.substr(std::min(text.find('.', text.size() - kWidestModule), text.size() - 1) + 1);
  return call.is_backward ? text + ", backward" : text;
}

// `name` and `remark` give the cells on either side of the figures.
template <class Name, class Remark>
std::string totals_table(const std::vector<OperatorTotal>& totals, const char* subject, const char* remark_heading,
                         const Style& style, Name name, Remark remark) {
  double all_ns = 0;
  for (const OperatorTotal& total : totals) all_ns += total.ns();
  std::vector<std::vector<std::string>> rows{{subject, "Launches"}};
  if (all_ns > 0) rows[0].insert(rows[0].end(), {"Time", "Share", remark_heading});
  rows[0].emplace_back("Line");
  for (std::string& heading : rows[0]) heading = style.dim(heading);
  for (const OperatorTotal& total : totals) {
    if (rows.size() > kMostOperatorRows) {
      rows.push_back({style.dim(fmt::format("and {} more", totals.size() - kMostOperatorRows))});
      break;
    }
    auto& row = rows.emplace_back();
    row = {name(total.call), count_text(static_cast<double>(total.launches))};
    if (all_ns > 0)
      row.insert(row.end(), {style.time(total.ns()), fmt::format("{:.0f}%", 100 * total.ns() / all_ns), remark(total)});
    row.push_back(style.cyan(line_text(total.call.source)));
  }
  return '\n' + table_text(rows, all_ns > 0 ? "lrrrll" : "lrl", "");
}

}  // namespace

std::string line_text(const SourceLine& source) {
  if (source.line == 0) return "";
  return printable(fmt::format("{}:{}", source.file.substr(source.file.rfind('/') + 1), source.line));
}

std::string render_operators(const LaunchLog& launches, const Style& style) {
  const auto name = [](const OperatorCall& call) { return printable(readable_name(call.name), kWidestOperator); };
  const std::vector<OperatorTotal> operators = sum_by_operator(launches);
  std::string text = totals_table(operators, "Operator", "Timed by", style, name,
                                  [](const OperatorTotal& total) { return ways_text(total.ns_by_way); });
  text += totals_table(sum_by_module(launches), "Module", "Slowest operator", style, module_text,
                       [&](const OperatorTotal& total) { return name(total.call); });
  if (operators.empty() || operators.front().ns() == 0) return text;
  return text + '\n' + style.dim("The longest launch of the first operator (--all-launches shows each):") + '\n' +
         render_launch(launches[operators.front().longest], style);
}

std::string render_time_by_way(const LaunchLog& launches, const Style& style) {
  const auto [own, stand_ins, traffic] = time_by_way(launches);
  const double percent = (own + stand_ins + traffic) / 100;
  if (stand_ins + traffic == 0 && (own == 0 || !launches.has_operators())) return "";
  return fmt::format("{}   own PTX {:.0f}%, stand-ins {:.0f}%, traffic alone {:.0f}%\n", style.bold("Timed by"),
                     own / percent, stand_ins / percent, traffic / percent);
}

}  // namespace warpsim
