#include "frontend/cli/log_flags.h"

#include <fmt/core.h>

#include <fstream>

#include "frontend/cli/console.h"

namespace warpsim {

void LogFlags::declare(Flags& flags) {
  flags.group("Finding bugs");
  flags.text("--log-warp", warp_, "BLOCK:WARP", "Print each instruction that one warp issues, with its results");
  flags.text("--log-memory", memory_path_, "FILE", "Write each memory access, and where it hit, as CSV");
}

LogChoice LogFlags::choice(Mode mode) const {
  if (mode == Mode::functional && !(warp_.empty() && memory_path_.empty()))
    throw InputError("--log-warp and --log-memory need cycles, which functional mode does not count");
  LogChoice chosen{.memory = !memory_path_.empty()};
  if (warp_.empty()) return chosen;
  const size_t colon = warp_.find(':');
  if (colon == std::string::npos)
    throw InputError(fmt::format("--log-warp {}: expected BLOCK:WARP", warp_), "0:0 is the first block's first warp");
  chosen.block = flag_value("--log-warp", warp_.substr(0, colon)).whole();
  chosen.warp =
      static_cast<u32>(flag_value("--log-warp", warp_.substr(colon + 1)).whole(0, std::numeric_limits<u16>::max()));
  return chosen;
}

void LogFlags::take_memory_log(const std::string& exec_folder) const {
  if (memory_path_.empty()) return;
  OutputFile file(memory_path_);
  std::ifstream written(exec_folder + kMemoryLogName);
  for (std::string row; std::getline(written, row);) file.write(row + '\n');
  file.commit();
}

void LogFlags::attach(SimOptions& options, std::FILE* stream) {
  if (const LogChoice chosen = choice(options.mode); chosen.block) {
    options.observers.push_back(&warp_log_.emplace(*chosen.block, chosen.warp, [stream](std::string_view text) {
      ProgressLine::clear_progress();
      fmt::print(stream, "{}", text);
    }));
  }
  if (!memory_path_.empty()) {
    memory_file_.emplace(memory_path_);
    options.observers.push_back(&memory_log_.emplace([this](std::string_view text) { memory_file_->write(text); }));
  }
}

void LogFlags::finish() {
  if (memory_file_) memory_file_->commit();
  if (warp_log_ && !warp_log_->saw_warp()) warn(fmt::format("--log-warp {}: no such warp was timed", warp_));
}

}  // namespace warpsim
