#include "frontend/optimize/optimizer_report.h"

#include <algorithm>
#include <filesystem>

#include "support/json.h"

namespace warpsim {
namespace {

std::string output_change_text(const Measurement& measured, const Style& style) {
  const OutputChange* change = largest_change(measured.outputs);
  if (change == nullptr) return style.green("none");
  return fmt::format("{:.2g} in {}, whose largest is {:.3g}; {}", change->largest, printable(change->name),
                     change->scale,
                     measured.is_acceptable() ? style.green("within tolerance") : style.yellow("beyond tolerance"));
}

std::string trial_text(const Trial& trial, const WrittenPtx& files, const Style& style) {
  const std::string title = fmt::format("\n{}  {}\n", style.bold(trial.rewrite), printable(trial.description));
  const std::string& failure = trial.measured.failure;
  if (!failure.empty())
    return title + "  " + style.red("It faults: ") + printable(failure.substr(0, failure.find('\n'))) + '\n';
  const std::string speedup = fmt::format("{:.2f}x", trial.speedup);
  const auto written = files.find(trial.rewrite);
  return title + table_text({{style.dim("Speed-up"), (trial.speedup >= kWorthKeeping ? style.green(speedup) : speedup) +
                                                         ", to " + style.time(trial.measured.ns)},
                             {style.dim("Largest change"), output_change_text(trial.measured, style)},
                             {style.dim("Written to"), written != files.end() ? printable(join(written->second, ", "))
                                                                              : "nowhere: there is no --out"}},
                            "ll");
}

// "md.cu:12, 14-16", for the busiest places.
std::string sites_text(const CodeChange& change) {
  constexpr size_t kMostShown = 12;
  std::map<std::string, std::set<u32>> lines;
  for (const Site& site : std::span(change.sites).first(std::min(change.sites.size(), kMostShown))) {
    lines[std::filesystem::path(site.source ? site.source->file : change.ptx_file).filename()].insert(
        site.source ? site.source->line : site.ptx_line);
  }
  std::vector<std::string> parts;
  for (const auto& [file, numbers] : lines) {
    std::vector<std::string> ranges;
    for (const u32 number : numbers) {
      if (numbers.contains(number - 1)) continue;
      u32 last = number;
      while (numbers.contains(last + 1)) ++last;
      ranges.push_back(last == number ? std::to_string(number) : fmt::format("{}-{}", number, last));
    }
    parts.push_back(printable(file) + ':' + join(ranges, ", "));
  }
  return join(parts, "; ") +
         (change.sites.size() > kMostShown ? fmt::format(" and {} more", change.sites.size() - kMostShown) : "");
}

std::string code_change_text(const CodeChange& change, const Style& style) {
  const std::string error =
      change.relative_change != 0 ? fmt::format("outputs within {:.1e}", change.relative_change) : "outputs unchanged";
  return fmt::format("\n  {}  {}: {}\n    {}\n    {:.2f}x on the kernel, {} on the whole; {}\n    {}{}\n",
                     style.bold(change.rewrite->name), printable(change.kernel, 60), change.description,
                     style.cyan(sites_text(change)), change.kernel_speedup,
                     style.green(fmt::format("{:.2f}x", change.speedup)), error, change.rewrite->advice,
                     change.lines_left != 0 ? " The tolerance does not allow it everywhere." : "");
}

json::object trial_json(const Trial& trial, const WrittenPtx& files) {
  json::object object{{"rewrite", trial.rewrite}, {"applied", trial.ran()}, {"description", trial.description}};
  if (!trial.measured.failure.empty()) object["fault"] = trial.measured.failure;
  if (!trial.ran()) return object;
  object["ns"] = trial.measured.ns;
  object["speedup"] = trial.speedup;
  object["within_tolerance"] = trial.measured.is_acceptable();
  json::array& outputs = object["outputs"].emplace_array();
  for (const OutputChange& change : trial.measured.outputs) {
    outputs.push_back({{"output", change.name},
                       {"changed_elements", change.changed},
                       {"largest_change", change.largest},
                       {"relative_change", change.relative()},
                       {"within_tolerance", change.within_tolerance}});
  }
  const auto written = files.find(trial.rewrite);
  object["ptx"] = written != files.end() ? json::array(written->second.begin(), written->second.end()) : json::array();
  return object;
}

json::object code_change_json(const CodeChange& change) {
  json::array sites;
  for (const Site& site : change.sites) {
    json::object place{{"ptx_line", site.ptx_line}, {"share", site.share}};
    if (site.source) place["source"] = {{"file", site.source->file}, {"line", site.source->line}};
    sites.push_back(std::move(place));
  }
  return {{"rewrite", change.rewrite->name},
          {"kernel", change.kernel},
          {"description", change.description},
          {"advice", change.rewrite->advice},
          {"kernel_speedup", change.kernel_speedup},
          {"speedup", change.speedup},
          {"relative_change", change.relative_change},
          {"ptx_lines_left", change.lines_left},
          {"ptx_file", change.ptx_file},
          {"sites", std::move(sites)}};
}

}  // namespace

std::string render_optimization(const OptimizerResult& result, const Config& config, const WrittenPtx& files,
                                const Style& style) {
  std::string text =
      fmt::format("{}  the kernels take {} as they are\n", style.bold(printable(config.device)), style.time(result.ns));
  std::vector<std::vector<std::string>> idle;
  for (const Trial& trial : result.trials) {
    if (trial.ptx.empty()) idle.push_back({trial.rewrite, trial.description});
  }
  if (!idle.empty()) text += "\nNothing to rewrite\n" + table_text(idle, "ll");
  std::vector<std::vector<std::string>> rejected;
  rejected.reserve(result.rejected.size());
  for (const RejectedChange& change : result.rejected)
    rejected.push_back(
        {std::string(change.rewrite->name), printable(change.kernel, 40), printable(change.reason, 100)});
  if (!rejected.empty()) text += "\nTried, and not kept\n" + table_text(rejected, "lll");
  for (const Trial& trial : result.trials) {
    if (!trial.ptx.empty()) text += trial_text(trial, files, style);
  }
  for (const CodeChange& change : result.changes) text += code_change_text(change, style);
  return result.changes.empty() ? text + "\nNo rewrite gains within the tolerance.\n" : text;
}

std::string optimization_json(const OptimizerResult& result, const Config& config, const WrittenPtx& files,
                              std::optional<double> tolerance) {
  json::array trials, changes, rejected;
  for (const Trial& trial : result.trials) trials.push_back(trial_json(trial, files));
  for (const CodeChange& change : result.changes) changes.push_back(code_change_json(change));
  for (const RejectedChange& change : result.rejected)
    rejected.push_back({{"rewrite", change.rewrite->name}, {"kernel", change.kernel}, {"reason", change.reason}});
  json::object object{{"format", 1},
                      {"kind", "optimization"},
                      {"gpu", config.name},
                      {"ns", result.ns},
                      {"speedup", result.changes.empty() ? 1.0 : result.trials.back().speedup},
                      {"runs", result.runs}};
  if (tolerance) object["tolerance"] = *tolerance;
  object["rewrites"] = std::move(trials);
  object["changes"] = std::move(changes);
  object["rejected"] = std::move(rejected);
  return json_text(object);
}

}  // namespace warpsim
