#include <fmt/core.h>

#include <algorithm>

#include "frontend/cli/command.h"
#include "frontend/cli/command_files.h"
#include "frontend/diagnosis/diagnose.h"
#include "frontend/nsight/ncu_csv.h"
#include "frontend/report/launch_metrics.h"
#include "frontend/report/report_parts.h"
#include "frontend/views/terminal.h"
#include "sim/config/load.h"
#include "support/json.h"
#include "support/output_file.h"
#include "support/text_file.h"

namespace warpsim {
namespace {

struct Analysis {
  std::string source;  // "report", "trace" or "ncu_csv"
  std::string device;
  std::vector<LaunchReport> launches;
  std::vector<Finding> findings;
  bool is_summary = false;  // each launch stands for the average of several
};

// Where a finding lies in the code, and what removing it gained, are known only to the run that saved them.
void diagnose_again(LaunchReport& launch, const Config& config) {
  const std::vector<Finding> saved = launch.findings;
  diagnose(launch, &config);
  for (Finding& finding : launch.findings) {
    const auto old = std::ranges::find(saved, finding.rule, &Finding::rule);
    if (old == saved.end()) continue;
    finding.ptx_file = old->ptx_file;
    finding.sites = old->sites;
    finding.what_if = old->what_if;
  }
  if (!launch.findings.empty()) rank(launch);
}

Analysis analyze_report(Report report) {
  std::vector<LaunchReport> launches = report.launches.to_vector();
  for (LaunchReport& launch : launches) diagnose_again(launch, report.config);
  std::vector<Finding> findings = report.findings.empty() ? diagnose_run(report) : report.findings;
  return {"report", report.config.device, std::move(launches), std::move(findings)};
}

Analysis analyze_measured(const std::string& source, const Trace& trace, std::string gpu) {
  if (gpu.empty() && find_builtin_config(short_gpu_name(trace.device)) != nullptr) gpu = short_gpu_name(trace.device);
  const std::optional<Config> config = gpu.empty() ? std::nullopt : std::optional(load_config(gpu));
  Analysis analysis{source, trace.device.empty() && config ? config->device : trace.device};
  for (const MeasuredLaunch& measured : trace.launches) {
    constexpr Dim3 kUnknown{0, 0, 0};
    LaunchReport launch{.id = static_cast<u32>(analysis.launches.size()),
                        .kernel = measured.kernel,
                        .grid = measured.grid.value_or(kUnknown),
                        .block = measured.block.value_or(kUnknown),
                        .metrics = measured.metrics,
                        .opcodes = measured.opcodes};
    if (measured.grid) launch.metrics.emplace(metric::kGridSize, measured.grid->volume());
    if (measured.block) launch.metrics.emplace(metric::kBlockSize, measured.block->volume());
    if (measured.invocations > 1) launch.metrics.emplace(metric::kAveragedLaunches, measured.invocations);
    analysis.is_summary |= measured.invocations > 1;
    complete_measured_metrics(launch, config ? &*config : nullptr);
    diagnose(launch, config ? &*config : nullptr);
    analysis.launches.push_back(std::move(launch));
  }
  return analysis;
}

Analysis analyze(const SourceText& file, const std::string& gpu) {
  const size_t first = file.text.find_first_not_of(" \t\n");
  if (first == std::string::npos || file.text[first] != '{')
    return analyze_measured("ncu_csv", parse_ncu_csv(file), gpu);
  const json::value root = parse_json(file);
  const json::value* kind = root.as_object().if_contains("kind");
  if (kind != nullptr && *kind == "report") return analyze_report(parse_report(file));
  return analyze_measured("trace", parse_trace(file), gpu);
}

std::string render_skipped(const std::vector<LaunchReport>& launches, const Style& style) {
  std::map<std::string, std::vector<std::string>> lacked;
  for (const LaunchReport& launch : launches) {
    for (const SkippedRule& skipped : launch.skipped_rules) lacked.emplace(skipped.rule, skipped.lacked);
  }
  std::vector<std::vector<std::string>> rows;
  for (const auto& [rule, metrics] : lacked) {
    for (const std::string& metric : metrics) {
      const bool is_ours = metric.starts_with("warpsim__");
      rows.push_back(
          {metric == metrics.front() ? rule : "", style.dim(metric + (is_ours ? " (only a simulation has it)" : ""))});
    }
  }
  return rows.empty() ? "" : '\n' + style.bold("Rules that lacked a metric") + '\n' + table_text(rows, "ll");
}

std::string analysis_json(const Analysis& analysis) {
  json::array launches;
  for (const LaunchReport& launch : analysis.launches) {
    json::object object{{"id", launch.id}, {"kernel", launch.kernel}};
    add_diagnosis(object, launch);
    json::array& skipped = object["skipped_rules"].emplace_array();
    for (const auto& [rule, lacked] : launch.skipped_rules) {
      skipped.push_back({{"rule", rule}, {"lacked", json::array(lacked.begin(), lacked.end())}});
    }
    json::object& metrics = object["metrics"].emplace_object();
    for (const auto& [name, value] : launch.metrics) metrics[name] = value;
    launches.push_back(std::move(object));
  }
  return json_text({{"format", 1},
                    {"kind", "analysis"},
                    {"source", analysis.source},
                    {"device", analysis.device},
                    {"launches", std::move(launches)},
                    {"findings", findings_json(analysis.findings)}});
}

class AnalyzeCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.positional("FILE", path_, "A report (--json), a trace (record), or what 'ncu --csv' printed");
    flags.text("--gpu", gpu_, "NAME|FILE",
               "The card's config, for its peaks, if the file does not name a built-in one");
    flags.text("--json", json_, "FILE", "Write the diagnosis as JSON; - is stdout");
    flags.toggle("--all-launches", all_launches_, "Show every launch, where many would be summed by kernel");
    flags.examples(R"(  ncu --set full --csv --page raw ./app > profile.csv && warpsim analyze profile.csv
  warpsim analyze report.json)");
  }

  int run() override {
    CommandFiles files;
    files.reads(path_);
    files.reads_config(gpu_);
    files.writes("--json", json_, {".json", "analysis"});
    files.check();
    const Analysis analysis = analyze(read_text_file(path_), gpu_);
    if (analysis.launches.empty()) throw InputError(fmt::format("{} holds no launch", path_));
    if (!json_.empty()) write_file(json_, analysis_json(analysis));
    if (is_standard_stream(json_)) return kDone;
    const Style style = Style::of(stdout);
    const std::string text = fmt::format(
        "{}  {}\n{}{}{}", style.bold(analysis.device.empty() ? "An unnamed GPU" : printable(analysis.device)),
        style.dim(analysis.source == "report" ? "simulated"
                  : analysis.is_summary ? "measured; each launch is the average of a kernel's launches of one shape"
                                        : "measured"),
        render_launches(LaunchLog(analysis.launches), style, all_launches_), render_findings(analysis.findings, style),
        render_skipped(analysis.launches, style));
    std::fputs(text.c_str(), stdout);
    return kDone;
  }

 private:
  std::string path_;
  std::string gpu_;
  std::string json_;
  bool all_launches_ = false;
};

const RegisterCommand<AnalyzeCommand> kAnalyze(
    "analyze", "Diagnose a report, a trace or an Nsight Compute CSV, without simulating");

}  // namespace
}  // namespace warpsim
