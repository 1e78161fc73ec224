#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "frontend/calibrate/fit.h"
#include "frontend/cli/command.h"
#include "frontend/cli/console.h"
#include "frontend/cli/shared_flags.h"
#include "frontend/device/cuda_device.h"
#include "frontend/device/device_query.h"
#include "frontend/device/simulated_device.h"
#include "frontend/trace/trace.h"
#include "sim/config/load.h"
#include "support/output_file.h"
#include "support/text.h"

namespace warpsim {
namespace {

constexpr double kNotableError = 5;

std::string figure_text(double value) {
  return std::abs(value) >= 1000 ? count_text(std::round(value)) : number_text(with_digits(value, 4));
}

// Rows appear as they are measured, so the columns have fixed widths.
class FigureTable {
 public:
  FigureTable(std::FILE* stream, const Measurements* real) : stream_(stream), style_(Style::of(stream)), real_(real) {}

  void start(const DeviceProperties& card, bool simulated) const {
    fmt::print(stream_, "{}{}\n{}\n", style_.bold(printable(card.name)), simulated ? ", simulated" : "",
               table_text(device_query_rows(card), "ll"));
    if (real_ == nullptr) return;
    fmt::print(stream_, "{}\n", style_.dim(fmt::format("  {:38}{:>11}{:>11}{:>9}", "", "This", "Measured", "Error")));
  }

  void add(const Figure& figure) {
    const std::string group = figure.name.substr(0, figure.name.find('.'));
    if (!group_.empty() && group != group_) std::fputc('\n', stream_);
    group_ = group;
    std::string beside = real_ != nullptr ? std::string(20, ' ') : "";
    if (const Figure* real = real_ != nullptr ? real_->find(figure.name) : nullptr; real && real->value != 0) {
      const double error = 100 * (figure.value / real->value - 1);
      const std::string error_text = fmt::format("{:+8.1f}%", error);
      beside = fmt::format("{:>11}{}", figure_text(real->value),
                           std::abs(error) > kNotableError ? style_.yellow(error_text) : error_text);
    }
    fmt::print(
        stream_, "  {:38}{:>11}{}  {}\n", printable(figure.name), figure_text(figure.value), beside,
        style_.dim(printable(figure.unit) + (figure.extrapolated ? ", extrapolated (--full simulates it)" : "")));
    std::fflush(stream_);
  }

 private:
  std::FILE* stream_;
  Style style_;
  const Measurements* real_;
  std::string group_;
};

class CalibrateCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.group("What to measure");
    flags.whole("--device", ordinal_, "The card's number; default 0", 0, 1023);
    flags.toggle("--simulated", simulated_, "Measure the simulated GPU instead of a card");
    flags.text("--from", from_, "FILE", "Measure nothing: take the figures that --json once wrote");
    flags.option("--only", "NAME,...", "Only these figures or groups, as in l2,dram.read; repeatable",
                 [this](const std::string& list) { take_names(list); });
    flags.toggle("--full", options_.full, "Simulate the largest DRAM sizes too, rather than extrapolate");
    flags.whole("-j,--jobs", jobs_, "Host threads for simulating; default all cores", 0, 1024);
    gpu_.declare(flags);
    gpu_.gpu.clear();
    flags.group("Results");
    flags.text("--out", out_, "FILE", "The config to write; for a card, NAME.yaml by default");
    flags.text("--base", base_, "NAME|FILE", "The config that it extends; default the nearest built-in");
    flags.toggle("--no-config", no_config_, "Only measure");
    flags.text("--against", against_, "FILE", "Show the figures that --json once wrote beside these");
    flags.text("--json", json_, "FILE", "Write the figures as JSON; - is stdout");
    flags.examples(R"(  warpsim calibrate --json card.json
  warpsim calibrate --simulated --gpu rtx2070super
  warpsim calibrate --simulated --gpu mine.yaml --against card.json --only l2,dram)");
  }

  int run() override {
    check_flags();
    const std::optional<Measurements> real =
        against_.empty() ? std::nullopt : std::optional(read_measurements(against_));
    std::FILE* const stream = json_ == "-" || out_ == "-" ? stderr : stdout;
    FigureTable table(stream, real ? &*real : nullptr);
    const Measurements measurements = from_.empty() ? measure(table) : load_saved(table);
    if (!json_.empty()) write_file(json_, measurements_json(measurements, real ? &*real : nullptr));
    if (!out_.empty()) write_config(measurements, stream);
    return kDone;
  }

 private:
  void take_names(const std::string& list) {
    for (size_t start = 0; start <= list.size();) {
      const size_t end = std::min(list.find(',', start), list.size());
      options_.only.emplace_back(trimmed(std::string_view(list).substr(start, end - start)));
      start = end + 1;
    }
  }

  void check_flags() const {
    if (!simulated_ && (!gpu_.gpu.empty() || !gpu_.overrides.empty())) {
      throw InputError("--gpu and --set go with --simulated", "--base names the config that a card's own extends");
    }
    if (!from_.empty() && (simulated_ || ordinal_ || !options_.only.empty())) {
      throw InputError("--from measures nothing, so it does not go with --simulated, --device or --only");
    }
    if (no_config_ && !out_.empty()) throw InputError("--no-config does not go with --out");
    if (!base_.empty()) load_config(base_);
    check_files();
  }

  void check_files() const {
    CommandFiles files;
    files.reads(from_);
    files.reads(against_);
    files.reads_config(base_);
    files.reads_config(gpu_.gpu);
    files.writes("--json", json_, {".json", "calibration"});
    files.writes("--out", out_, {".yaml"});
    files.check();
  }

  // A file that the user did not name is never replaced.
  void choose_output(const DeviceProperties& card) {
    if (out_.empty() && !simulated_ && !no_config_) {
      out_ = short_gpu_name(card.name) + ".yaml";
      if (std::filesystem::exists(out_)) {
        throw InputError(fmt::format("'{}' exists", out_), "name the file to write with --out, or use --no-config");
      }
      check_files();
    }
  }

  Measurements measure(FigureTable& table) {
    if (gpu_.gpu.empty()) gpu_.gpu = GpuFlags().gpu;
    const std::unique_ptr<TimedDevice> device = simulated_ ? make_simulated_device(gpu_.config(), {.jobs = jobs()})
                                                           : open_real_device(static_cast<u32>(ordinal_.value_or(0)));
    choose_output(device->properties());
    table.start(device->properties(), simulated_);
    options_.on_figure = [&](const Figure& figure) { table.add(figure); };
    options_.jobs = jobs();
    return run_suite(*device, options_);
  }

  Measurements load_saved(FigureTable& table) {
    Measurements measurements = read_measurements(from_);
    choose_output(measurements.device);
    table.start(measurements.device, measurements.simulated);
    for (const Figure& figure : measurements.figures) table.add(figure);
    return measurements;
  }

  void write_config(const Measurements& measurements, std::FILE* stream) const {
    const std::string base = base_.empty()                           ? nearest_builtin(measurements.device)
                             : find_builtin_config(base_) != nullptr ? base_
                                                                     : std::filesystem::absolute(base_).string();
    ProgressLine progress;
    const Stopwatch watch;
    const FittedConfig fitted = fit_config(measurements, base, jobs(), [&](size_t done, size_t total) {
      if (progress.due()) progress.show("fitting", done, total, "parameters", watch.seconds());
    });
    ProgressLine::clear_progress();
    write_file(out_, fitted_config_text(fitted));
    for (const std::string& miss : fitted.misses) warn(printable(miss));
    fmt::print(stream, "\nWrote {}: {} over {}.\n", printable(out_), plural(fitted.settings.size(), "value"),
               printable(base));
  }

  u32 jobs() const { return static_cast<u32>(jobs_.value_or(0)); }

  std::optional<u64> ordinal_;
  std::optional<u64> jobs_;
  bool simulated_ = false;
  bool no_config_ = false;
  std::string from_;
  std::string out_;
  std::string base_;
  std::string against_;
  std::string json_;
  SuiteOptions options_;
  GpuFlags gpu_;
};

const RegisterCommand<CalibrateCommand> kCalibrate("calibrate", "Measure a real GPU and write its config");

}  // namespace
}  // namespace warpsim
