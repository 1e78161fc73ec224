#include <fmt/core.h>

#include "frontend/cli/command.h"
#include "frontend/cli/shared_flags.h"
#include "frontend/device/device_query.h"
#include "sim/config/load.h"
#include "sim/config/validation.h"
#include "sim/config/value.h"
#include "support/text.h"

namespace warpsim {
namespace {

std::string list_builtins(const Style& style) {
  std::vector<std::vector<std::string>> rows{
      {"Name", "Device", "Target", "SMs", "Clock", "L2", "Memory", "Bandwidth", "Basis"}};
  for (std::string& heading : rows[0]) heading = style.dim(heading);
  for (const std::string& name : builtin_config_names()) {
    const Config gpu = load_config(name);
    rows.push_back({style.bold(name), gpu.device, fmt::format("sm_{}", gpu.compute_capability),
                    std::to_string(gpu.layout.sm_count()), fmt::format("{:.0f} MHz", gpu.sm.clock_mhz),
                    fmt::format("{:.3g} MiB", static_cast<double>(gpu.l2.size.count) / 0x1p20),
                    fmt::format("{:.0f} GiB", static_cast<double>(gpu.dram.size.count) / 0x1p30),
                    bytes_text(gpu.dram.peak_bytes_per_second()) + "/s",
                    std::string(kValidationPhrases[static_cast<size_t>(validation_of(gpu))])});
  }
  return table_text(rows, "lllrrrrrl", "");
}

// The table is a comment, so that the whole is still a config.
std::string describe_whole(const Config& gpu) {
  return fmt::format("# {}\n{}\n{}", printable(gpu.device), table_text(device_query_rows(gpu), "ll", "#   "),
                     config_text(gpu));
}

class GpusCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.positional("NAME", name_, "A built-in GPU or a config file, to print with each key's meaning", false);
    flags.repeated("--set", overrides_, "KEY=VALUE", "Override a value first; repeatable");
    declare_plugins(flags, plugins_);
    flags.toggle("--sources", sources_, "Print a built-in file as written, with the source of each value");
    flags.examples("  warpsim gpus\n  warpsim gpus h100 > mine.yaml");
  }

  int run() override {
    const BuiltinConfig* builtin = find_builtin_config(name_);
    if (sources_ && (builtin == nullptr || !overrides_.empty())) {
      throw InputError("--sources needs the name of a built-in GPU, and no --set",
                       suggest(name_, builtin_config_names()));
    }
    if (name_.empty() && !overrides_.empty()) throw InputError("--set needs the name of a GPU");
    fmt::print("{}", sources_        ? std::string(builtin->text)
                     : name_.empty() ? list_builtins(Style::of(stdout))
                                     : describe_whole(load_config(name_, overrides_)));
    return kDone;
  }

 private:
  std::string name_;
  std::vector<std::string> overrides_;
  std::vector<std::string> plugins_;
  bool sources_ = false;
};

const RegisterCommand<GpusCommand> kGpus("gpus", "List the built-in GPUs, or print one's config whole");

}  // namespace
}  // namespace warpsim
