#include "frontend/code/nvcc.h"

#include <fmt/core.h>

#include <cstdlib>

#include "support/output_file.h"
#include "support/process.h"
#include "support/text_file.h"
#include "support/yaml.h"

namespace warpsim {
namespace {

std::string find_nvcc(const std::string& source) {
  if (const char* chosen = std::getenv("WARPSIM_NVCC")) return chosen;
  if (auto on_path = find_program("nvcc")) return *on_path;
  for (const char* home : {+std::getenv("CUDA_HOME"), +std::getenv("CUDA_PATH")}) {
    if (auto found = home != nullptr ? find_program(std::string(home) + "/bin/nvcc") : std::nullopt) return *found;
  }
  if (auto usual = find_program("/usr/local/cuda/bin/nvcc")) return *usual;
  throw InputError(fmt::format("compiling '{}' needs nvcc, which is not on PATH", source),
                   "install the CUDA toolkit (it needs no GPU), name nvcc in WARPSIM_NVCC, or compile elsewhere");
}

}  // namespace

void run_nvcc(const std::string& path, u32 compute_capability, const std::vector<std::string>& flags) {
  constexpr u32 kHopper = 90;
  read_file(path, kMaxTextFileBytes);  // for our own message if it cannot be read
  // nvcc hands its file's name to a shell inside double quotes.
  if (path.find_first_of("$`\"\\\n") != std::string::npos) {
    throw InputError(fmt::format("nvcc cannot safely be given the path '{}'", path),
                     "rename it without $, `, \" and \\");
  }
  const auto compile_for = [&](u32 target, const std::vector<std::string>& more_flags) {
    std::vector<std::string> command{find_nvcc(path), "-lineinfo", path.starts_with('-') ? "./" + path : path};
    command.push_back(fmt::format("-arch=sm_{}{}", target, target >= kHopper ? "a" : ""));
    command.insert(command.end(), more_flags.begin(), more_flags.end());
    command.insert(command.end(), flags.begin(), flags.end());
    return run_process(command);
  };
  ProcessResult result = compile_for(compute_capability, {});
  if (compute_capability < kOldestInCuda13 && result.err.find("Unsupported gpu architecture") != std::string::npos) {
    // The oldest target's PTX runs here on older GPUs too. The source still chooses its code for the true one.
    const TemporaryPath header = make_scratch_file(".h");
    write_file(header.path(),
               fmt::format("#ifdef __CUDA_ARCH__\n#undef __CUDA_ARCH__\n#define __CUDA_ARCH__ {}0\n#endif\n",
                           compute_capability));
    result = compile_for(kOldestInCuda13, {"-include", header.path()});
  }
  if (result.status != 0) {
    throw InputError(fmt::format("nvcc could not compile '{}':\n{}", path, trimmed(result.out + result.err)));
  }
}

}  // namespace warpsim
