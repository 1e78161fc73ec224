#include "frontend/exec/program_run.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "frontend/code/modules.h"
#include "frontend/code/nvcc.h"
#include "frontend/exec/process_journal.h"
#include "support/elf.h"
#include "support/process.h"

namespace warpsim {
namespace {

namespace fs = std::filesystem;

class ScratchFolder {
 public:
  ScratchFolder() : path_(fs::absolute(fs::temp_directory_path() / "warpsim-XXXXXX")) {
    if (mkdtemp(path_.data()) == nullptr)
      throw InputError(fmt::format("cannot make {}: {}", path_, std::strerror(errno)));
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

std::string drop_in_folder() {
  const fs::path folder = fs::absolute(library_path()).parent_path().lexically_normal() / "warpsim";
  if (!fs::exists(folder / "libcuda.so.1")) {
    throw InputError("this build has no drop-in CUDA libraries",
                     "install the CUDA toolkit's headers (12.8 or later; no GPU is needed), and build again");
  }
  return folder;
}

void prepend(const char* variable, const std::string& entry) {
  const char* old = std::getenv(variable);
  setenv(variable, (old != nullptr && *old != '\0' ? entry + ':' + old : entry).c_str(), 1);
}

void append(const char* variable, char separator, const std::string& entry) {
  const char* old = std::getenv(variable);
  setenv(variable, (old != nullptr && *old != '\0' ? old + (separator + entry) : entry).c_str(), 1);
}

// nvcc reads further flags from two variables, and CMake learns its linker's folders from nvcc. So whatever the program
// builds will use our runtime and not a static one, and its cubins will carry their PTX.
void have_builds_made_for_us(const std::string& libraries) {
  append("NVCC_PREPEND_FLAGS", ' ', "-L\"" + libraries + "/link\"");
  append("NVCC_APPEND_FLAGS", ' ', "-cudart shared -lineinfo");  // see also spare_nvcc_a_warning in redirect.cpp
  append("LIBRARY_PATH", ':', libraries);                        // for -lcuda, where no driver is installed
}

// Tells the redirecting library which C++ library ours run on, so that it lets no older one into the program.
void name_our_cpp_library() {
  Dl_info library{};
  if (dladdr(dlsym(RTLD_NEXT, "__cxa_demangle"), &library) != 0)
    setenv("WARPSIM_LIBSTDCXX", fs::canonical(library.dli_fname).c_str(), 1);
}

// Makes sure that the program will find our libraries, and not NVIDIA's.
void use_our_libraries(const std::string& program, const std::string& libraries) {
  prepend("LD_LIBRARY_PATH", libraries);
  prepend("LD_AUDIT", libraries + "/libredirect.so");
  name_our_cpp_library();
  prepend("PYTHONPATH", libraries + "/python");  // see frontend/torch/sitecustomize.py
  const elf::Linkage linkage = elf::linkage_of(program);
  for (const std::string& name : linkage.needed) {
    if (name.starts_with("libcudart.so") && !fs::exists(libraries + '/' + name)) {
      throw InputError(fmt::format("{} needs {}; rebuild it with CUDA 12 or 13", program, name));
    }
  }
  if (linkage.has_static_runtime) throw static_runtime_error(program);
}

}  // namespace

ProgramOutcome run_program(std::vector<std::string> command, const ExecSettings& settings,
                           const std::vector<std::string>& nvcc_flags,
                           const std::function<void(const std::string&)>& collect) {
  const std::string libraries = drop_in_folder();
  const ScratchFolder folder;
  std::optional<std::string> program;
  if (is_cuda_source(command[0])) {
    program = folder.path() + "/program";
    std::vector<std::string> flags{"-O2", "-cudart", "shared", "-o", *program, "-Xlinker", "--as-needed", "-lcuda"};
    if (settings.options.sanitize) flags.emplace_back("-g");
    flags.insert(flags.end(), nvcc_flags.begin(), nvcc_flags.end());
    run_nvcc(command[0], settings.config.compute_capability, flags);
  } else if (program = find_program(command[0]); !program) {
    const bool is_here = command[0].find('/') == std::string::npos && fs::exists(command[0]);
    throw InputError(fmt::format("cannot run '{}': there is no such program", command[0]),
                     is_here ? fmt::format("did you mean './{}'?", command[0]) : "");
  }
  use_our_libraries(*program, libraries);
  have_builds_made_for_us(libraries);
  write_exec_settings(folder.path(), settings);
  setenv(kExecFolderVariable, folder.path().c_str(), 1);

  const ProcessResult end =
      run_in_foreground(*program, command, [&] { wait_until_exec_folder_is_free(folder.path()); });
  if (collect) collect(folder.path());
  return {end.status, end.signal, fs::exists(folder.path() + kFaultMark), fs::exists(folder.path() + kBadInputMark),
          gather_journals(folder.path(), settings)};
}

}  // namespace warpsim
