#include "frontend/replay/ptx_substitutes.h"

#include <fmt/core.h>

#include <filesystem>

#include "frontend/code/link.h"
#include "frontend/replay/ptx_remarks.h"
#include "frontend/replay/run_log.h"
#include "support/text_file.h"

namespace warpsim {
namespace {

std::string_view text_of_kernel(const ptx::Module& module, const std::string& name) {
  const std::optional<u32> index = module.kernel_named(name);
  if (!index) return {};
  const ptx::TextSpan& span = module.functions[*index].text;
  return std::string_view(module.source.text).substr(span.begin, span.end - span.begin);
}

// By the key of the PTX that each stands for.
std::map<u64, std::string> find_substitutes(const std::string& folder) {
  std::map<u64, std::string> paths;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().extension() != ".ptx") continue;
    if (const u64 key = PtxRemarks(read_text_file(entry.path()).text).ptx_key) paths[key] = entry.path();
  }
  if (error) throw InputError(fmt::format("cannot read the folder '{}': {}", folder, error.message()));
  if (paths.empty()) {
    throw InputError(fmt::format("'{}' holds no PTX that was rewritten for a program", folder),
                     "'warpsim optimize --out DIR -- PROGRAM' writes it in DIR/best");
  }
  return paths;
}

}  // namespace

void use_substitutes(const std::string& folder) {
  find_substitutes(folder);
  setenv(kPtxFolderVariable, std::filesystem::absolute(folder).c_str(), 1);
}

void substitute_module(ptx::Module& module, const void* image, std::map<std::string, u32>& registers) {
  const char* folder = std::getenv(kPtxFolderVariable);
  const bool is_logged = std::getenv(kRunLogVariable) != nullptr;
  // One that has remarks came from the library that does this on a card.
  if ((folder == nullptr && !is_logged) || PtxRemarks(module.source.text).ptx_key != 0) return;
  const u64 key = code_key(module.source.text);
  if (is_logged) {
    // A rewritten kernel has only the model's count, so the original must not be timed with a better one.
    registers.clear();
    module.source.text += fmt::format("\n{}stands for {:016x} {:016x}\n", kRemarkStart, key, image_key(image));
  }
  if (folder == nullptr) return;
  static const std::map<u64, std::string> kSubstitutes = find_substitutes(folder);
  const auto found = kSubstitutes.find(key);
  if (found == kSubstitutes.end()) {
    if (!is_logged)
      fmt::print(stderr, "warpsim: note: {} holds nothing for a module of {}, which runs as it is\n", folder,
                 module.source.name);
    return;
  }
  ptx::Module rewritten = parse_and_link(read_text_file(found->second));
  std::erase_if(registers, [&](const auto& entry) {
    return text_of_kernel(module, entry.first) != text_of_kernel(rewritten, entry.first);
  });
  module = std::move(rewritten);
}

void regroup_threads(Launch& launch) {
  if (launch.stand_in || launch.cooperative || launch.explicit_cluster) return;
  const Program& program = *launch.program;
  const u32 threads = PtxRemarks(program.module->source.text).block_size(program.kernel->name);
  if (const std::optional<u32> blocks = regrouped_grid(launch.grid, launch.block, threads)) {
    launch.grid = {*blocks};
    launch.block = {threads};
  }
}

}  // namespace warpsim
