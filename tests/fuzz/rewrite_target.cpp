// The optimiser's passes, which read the user's PTX, and the remarks that it leaves at the end of a module.
#include "frontend/code/link.h"
#include "frontend/code/modules.h"
#include "frontend/optimize/rewrites.h"
#include "frontend/replay/ptx_remarks.h"
#include "isa/lower/lower.h"
#include "sim/config/load.h"
#include "tests/fuzz/targets.h"

namespace warpsim::fuzz {
namespace {

// Every aligned pair of words is a pointer into a buffer of its own, or a small even number.
LaunchNote plausible_launch() {
  constexpr u32 kParameterBytes = 256;
  LaunchNote launch{.grid = {1024}, .block = {64}, .registers = 72, .parameters = std::vector<u8>(kParameterBytes)};
  for (u32 offset = 0; offset < kParameterBytes; offset += 8) {
    launch.parameters[offset] = 48;
    launch.buffers[offset] = std::to_string(offset);
  }
  return launch;
}

// The input's length chooses the setting, so that a finding needs no more than its file to be repeated.
void try_every_rewrite(const std::string& input) {
  static const Config config = load_config("h100", {});
  static const LaunchNote launch = plausible_launch();
  regrouped_grid(launch.grid, launch.block, PtxRemarks(input).block_size("k"));
  const auto module = std::make_shared<const ptx::Module>(parse_and_link({"k.ptx", input}));
  // The optimiser only sees code that has run.
  const u32 kernel = find_kernel(*module, "");
  lower(module, kernel, config.target(), {.optimisation = Optimisation::none});
  LineCounts counts;
  for (u32 line = 0; line <= std::ranges::count(input, '\n'); ++line) counts[line + 1] = 1'000'000;
  const KernelGroup group{.functions = {{kernel, {&config, &counts, {&launch}}}}};
  for (const Rewrite& rewrite : all_rewrites())
    rewrite_code({.modules = {{0, module}}}, rewrite, {{&group, {static_cast<u32>(input.size() % rewrite.settings)}}});
}

const RegisterTarget kRewrites{"rewrites", try_every_rewrite};

}  // namespace
}  // namespace warpsim::fuzz
