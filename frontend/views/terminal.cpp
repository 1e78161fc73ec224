#include "frontend/views/terminal.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/code/modules.h"
#include "sim/config/validation.h"

namespace warpsim {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr size_t kMostLaunchesInFull = 3;
constexpr size_t kMostKernels = 20;
constexpr size_t kLongestName = 36;

std::string finding_in_brief(const Finding& finding) {
  return printable(finding.rule) + (finding.what_if ? fmt::format(" ({:.2f}x)", finding.what_if->speedup) : "");
}

// "12", or "12, 2 timed, 1 faulted".
std::string launches_text(const KernelTotal& total, bool shows_time, const Style& style) {
  const auto count = [](u64 launches) { return count_text(static_cast<double>(launches)); };
  std::string text = count(total.launches);
  if (shows_time && total.timed_launches != total.launches)
    text += fmt::format(", {} timed", count(total.timed_launches));
  if (total.faulted_launches != 0) text += ", " + style.red(count(total.faulted_launches) + " faulted");
  return text;
}

std::string render_kernels(const LaunchLog& launches, const Style& style) {
  const std::vector<const KernelTotal*> totals = launches.slowest_kernels_first();
  double all_ns = 0;
  for (const KernelTotal* total : totals) all_ns += total->ns;
  Rows rows{{"Kernel", "Launches", "Instructions"}};
  if (all_ns > 0) rows[0].insert(rows[0].end(), {"Time", "Mean", "Share", "Bottleneck", "First finding"});
  for (std::string& heading : rows[0]) heading = style.dim(heading);
  size_t left_out = 0;
  for (const KernelTotal* total : totals) {
    if (rows.size() > kMostKernels && total->faulted_launches == 0) {
      ++left_out;
      continue;
    }
    auto& row = rows.emplace_back();
    row = {printable(readable_name(total->name), kLongestName), launches_text(*total, all_ns > 0, style),
           count_text(total->instructions)};
    if (all_ns == 0 || total->timed_launches == 0) continue;
    const LaunchReport& longest = launches[total->longest];
    row.insert(row.end(), {style.time(total->ns), style.time(total->ns / static_cast<double>(total->timed_launches)),
                           fmt::format("{:.0f}%", 100 * total->ns / all_ns),
                           longest.verdict ? style.yellow(name_of(longest.verdict->kind)) : "",
                           longest.findings.empty() ? "" : finding_in_brief(longest.findings.front())});
  }
  if (left_out != 0) rows.push_back({style.dim(fmt::format("and {} more", count_text(static_cast<double>(left_out))))});
  std::string text = '\n' + table_text(rows, "lrrrrrll", "");
  if (all_ns == 0) return text;
  return text + '\n' + style.dim("The longest launch of the first kernel (--all-launches shows each):") + '\n' +
         render_launch(launches[totals[0]->longest], style);
}

std::string render_refusals(const Report& report, const Style& style) {
  std::string text;
  size_t shown = 0;
  for (const auto& [refusal, count] : report.refused_launches) {
    if (shown++ == kMostKernels)
      return text + style.dim(fmt::format("           and {} more", report.refused_launches.size() - kMostKernels)) +
             '\n';
    text +=
        fmt::format("{}{} of {} did not run: {}\n", shown == 1 ? '\n' + style.red("Failed") + "     " : "           ",
                    plural(count, "launch", "launches"), printable(readable_name(refusal.kernel), kLongestName),
                    printable(refusal.cause));
  }
  return text;
}

std::string render_transfers(const Report& report, const Style& style) {
  Rows rows;
  for (size_t direction = 0; direction < kDirectionNames.size(); ++direction) {
    const auto [count, bytes, ns] = report.transfers.total(
        [direction](Direction own, TransferRoute /*route*/) { return static_cast<size_t>(own) == direction; });
    if (count == 0) continue;
    std::string name(kDirectionNames[direction]);
    std::ranges::replace(name, '_', ' ');
    rows.push_back({rows.empty() ? style.bold("Transfers") : "", name, plural(count, "call"), bytes_text(bytes),
                    style.time(ns), ns > 0 ? bytes_text(bytes / ns * 1e9) + "/s" : ""});
  }
  return table_text(rows, "lllrrr", "");
}

std::string render_devices(const Report& report, const Style& style) {
  Rows rows{{style.bold("GPUs")}};
  for (const char* heading : {"", "Launches", "Compute", "Communication", "Of it exposed"})
    rows[0].push_back(style.dim(heading));
  for (size_t device = 0; device < report.devices.size(); ++device) {
    const auto& [launches, compute_ns, communication_ns, exposed_ns] = report.devices[device];
    auto& row = rows.emplace_back();
    row = {"", std::to_string(device), count_text(static_cast<double>(launches)), style.time(compute_ns)};
    if (communication_ns == 0) continue;
    row.insert(row.end(), {style.time(communication_ns),
                           fmt::format("{} ({:.0f}%)", style.time(exposed_ns), 100 * exposed_ns / communication_ns)});
  }
  return report.devices.empty() ? "" : table_text(rows, "lrrrrr", "");
}

// Launches that were not timed take a nominal time, so the total says less than it seems to.
std::string render_untimed(const Report& report, const Style& style) {
  u64 untimed = 0;
  for (const KernelTotal& total : report.launches.kernels()) untimed += total.launches - total.timed_launches;
  if (untimed == 0) return "";
  return style.dim(
             fmt::format("           with a nominal time for {} not timed", plural(untimed, "launch", "launches"))) +
         '\n';
}

std::string render_energy(const Report& report, const Style& style) {
  std::string text;
  if (report.energy.total() > 0 && !report.sustained) {
    text = fmt::format("{}     {}: {}\n", style.bold("Energy"), joules_text(report.energy.total()),
                       energy_shares_text(report.energy));
  }
  if (const auto& steady = report.sustained) {
    const bool is_held = steady->sm_clock_mhz < report.config.sm.clock_mhz - 0.5;
    text += fmt::format("{}  {} a repetition, at {:.0f} W ({:.0f} in the memory) and {} MHz{}\n",
                        style.bold("Sustained"), style.time(steady->repetition_ns), steady->power_w,
                        steady->memory_power_w, count_text(std::round(steady->sm_clock_mhz)),
                        is_held ? style.yellow(", held by the power cap") : "");
  }
  return text;
}

std::string render_total(const Report& report, const Style& style) {
  const TimeSplit& split = report.time_split;
  std::vector<std::string> parts;
  for (const auto& [name, ns] : {std::pair("kernels", split.kernels_ns),
                                 {"transfers", split.transfers_ns},
                                 {"context", split.context_ns},
                                 {"JIT", split.jit_ns},
                                 {"allocation", split.allocation_ns},
                                 {"launching", split.launch_overhead_ns}}) {
    if (ns > 0) parts.push_back(fmt::format("{} {}", name, style.time(ns)));
  }
  return fmt::format("{}      {}{}{}\n", style.bold("Total"), style.time(report.total_ns), parts.empty() ? "" : ": ",
                     join(parts, ", "));
}

}  // namespace

std::string joules_text(double joules) {
  constexpr auto kUnits = std::to_array<std::string_view>({"nJ", "µJ", "mJ", "J", "kJ"});
  size_t unit = 0;
  for (joules *= 1e9; joules >= 999.5 && unit + 1 < kUnits.size(); ++unit) joules /= 1000;
  return fmt::format("{:.3g} {}", joules, kUnits[unit]);
}

std::string energy_shares_text(const Joules& joules) {
  constexpr size_t kPartsShown = 4;
  constexpr std::array<std::string_view, kEnergyPartNames.size()> kLabels{
      "static", "issue", "registers", "arithmetic", "tensor cores", "L1", "crossbar", "L2", "DRAM"};
  std::array<size_t, kLabels.size()> order{};
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](size_t part) { return joules.parts[part]; });
  std::vector<std::string> parts;
  for (const size_t part : std::span(order).first(kPartsShown)) {
    const double percent = 100 * joules.parts[part] / joules.total();
    if (percent >= 0.5) parts.push_back(fmt::format("{} {:.0f}%", kLabels[part], percent));
  }
  return join(parts, ", ");
}

std::string render_launches(const LaunchLog& launches, const Style& style, bool every_launch) {
  if (!every_launch && launches.has_operators()) return render_operators(launches, style);
  if (!every_launch && launches.size() > kMostLaunchesInFull) return render_kernels(launches, style);
  std::string text;
  for (const LaunchReport& launch : launches) text += '\n' + render_launch(launch, style);
  return text;
}

std::string render_report(const Report& report, const Style& style, bool every_launch) {
  std::string setup = fmt::format("{} ({}), {} mode", printable(report.config.name),
                                  kValidationPhrases[static_cast<size_t>(validation_of(report.config))],
                                  kModeNames[static_cast<size_t>(report.mode)]);
  if (report.cold_caches) setup += ", cold caches";
  if (report.simulator.wall_seconds > 0) setup += ", simulated in " + style.time(report.simulator.wall_seconds * 1e9);
  const std::string count = report.config.devices > 1 ? fmt::format("{} x ", report.config.devices) : "";
  std::string text = style.bold(count + printable(report.config.device)) + "  " + style.dim(setup) + '\n';

  text += render_launches(report.launches, style, every_launch) + render_refusals(report, style);
  if (report.incomplete) text += '\n' + style.red("Missing") + "    some launches are not in this report\n";
  // Functional mode has no clock worth showing.
  if (report.mode != Mode::functional) {
    text += '\n' + render_time_by_way(report.launches, style) + render_devices(report, style) +
            render_transfers(report, style) + render_total(report, style) + render_untimed(report, style) +
            render_energy(report, style);
  }
  for (const OutputCheck& check : report.checks) {
    text += fmt::format("{}     {} {}\n", style.bold("Output"), printable(check.name),
                        !check.not_checked.empty() ? style.yellow("is not checked: " + printable(check.not_checked))
                        : check.mismatch.empty()   ? style.green("is as expected")
                                                   : style.red("is not as expected"));
  }
  // A program, which creates a context, chose its copies. A workload's are only its setting up.
  if (report.time_split.context_ns > 0) return text + render_findings(report.findings, style);
  for (const Finding& finding : report.findings) {
    text += style.dim(fmt::format("           {}: {}", finding_in_brief(finding), printable(finding.evidence))) + '\n';
  }
  return text;
}

}  // namespace warpsim
