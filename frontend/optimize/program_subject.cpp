// Each run is a `warpsim exec` of its own, whose processes write a RunLog.
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <fstream>

#include "frontend/code/link.h"
#include "frontend/code/nvcc.h"
#include "frontend/optimize/buffer_types.h"
#include "frontend/replay/ptx_remarks.h"
#include "sim/config/load.h"
#include "sim/config/value.h"
#include "support/output_file.h"
#include "support/process.h"

namespace warpsim {
namespace {

namespace fs = std::filesystem;

class RunFolder {
 public:
  RunFolder() : path_(fs::absolute(fs::temp_directory_path() / "warpsim-XXXXXX")) {
    if (mkdtemp(path_.data()) == nullptr)
      throw InputError(fmt::format("cannot make {}: {}", path_, std::strerror(errno)));
  }
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

std::string variable_with(const char* name, const std::string& entry) {
  const char* old = std::getenv(name);
  return fmt::format("{}={}{}", name, old != nullptr && *old != '\0' ? std::string(old) + ':' : "", entry);
}

// From the simulator's first error on, or else the end of what the program said.
std::string complaint_in(const std::string& errors) {
  constexpr size_t kMostShown = 800;
  const size_t error = errors.find("error: ");
  std::string text = error != std::string::npos ? errors.substr(errors.rfind('\n', error) + 1, kMostShown)
                                                : errors.substr(errors.size() - std::min(errors.size(), kMostShown));
  return text.erase(text.find_last_not_of('\n') + 1);
}

class RepeatedProgram final : public OptimizerSubject {
 public:
  RepeatedProgram(ProgramRequest request, const Config& config) : request_(std::move(request)) {
    write_file(own_folder_.path() + "/config.yaml", config_text(config, false));
    const std::string name = request_.command[0];
    if (is_cuda_source(name)) compile(config);
    const auto folder = std::make_shared<const RunFolder>();
    const ProcessResult end = execute(*folder, {}, {}, false);
    if (end.status != 0) {
      throw ProgramFailure(
          end.status,
          fmt::format("{} ends with status {} as it is, so there is nothing to compare with", name, end.status),
          complaint_in(end.err));
    }
    RunLog log = read_run_log(folder->path());
    if (log.modules.empty()) throw InputError(fmt::format("{} launched no kernel of its own", name));
    for (auto& [key, source] : log.modules)
      original_.modules[key] = std::make_shared<const ptx::Module>(parse_and_link(std::move(source)));
    types_.emplace(original_, log);
    first_run_ = finish(std::move(log), folder);
  }

  SubjectRun run(const Code& code, const TimedLaunches& timed) override {
    const auto folder = std::make_shared<const RunFolder>();
    bool is_rewritten = false;
    for (const auto& [key, module] : code.modules) {
      if (module == original_.modules.at(key)) continue;
      write_file(fmt::format("{}/ptx/{:016x}.ptx", folder->path(), key), module->source.text);
      is_rewritten = true;
    }
    std::vector<std::string> limits;
    const auto is_cycle_limit = [](const std::string& flag) { return flag.starts_with("--max-cycles"); };
    if (std::ranges::none_of(request_.exec_flags, is_cycle_limit))
      limits.push_back(fmt::format("--max-cycles={}", cycle_limit()));
    if (timed && timed->empty()) limits.push_back(fmt::format("--max-instructions={}", instruction_limit()));
    const RunOrders orders{false, !timed, timed.value_or(std::set<LaunchKey>{}), first_run_.launches.size()};
    const ProcessResult end = execute(*folder, orders, limits, is_rewritten);
    if (end.status == 0) return finish(read_run_log(folder->path()), folder);
    return {fmt::format("the program ends with status {}: {}", end.status, complaint_in(end.err))};
  }

 private:
  // Once, and not in every run.
  void compile(const Config& config) {
    const std::string program = own_folder_.path() + '/' + fs::path(request_.command[0]).stem().string();
    std::vector<std::string> flags{"-O2",         "-cudart", "shared",         "-o", program, "-Xlinker",
                                   "--as-needed", "-lcuda",  "-L" + libraries_};
    flags.insert(flags.end(), request_.nvcc_flags.begin(), request_.nvcc_flags.end());
    run_nvcc(request_.command[0], config.compute_capability, flags);
    request_.command[0] = program;
  }

  ProcessResult execute(const RunFolder& folder, const RunOrders& orders, const std::vector<std::string>& limits,
                        bool is_rewritten) const {
    write_orders(folder.path(), orders);
    std::vector<std::string> command{executable_path(), "exec", "-q", "--gpu=" + own_folder_.path() + "/config.yaml"};
    if (is_rewritten) command.push_back("--ptx=" + folder.path() + "/ptx");
    for (const auto* words : {&request_.exec_flags, &limits})
      command.insert(command.end(), words->begin(), words->end());
    command.emplace_back("--");
    command.insert(command.end(), request_.command.begin(), request_.command.end());
    // By name and not by path, since LD_PRELOAD cannot hold a space. AddressSanitizer would refuse to start behind it.
    return run_process(
        command, {fmt::format("{}={}", kRunLogVariable, folder.path()), fmt::format("WARPSIM_HELD_TIME={}", start_),
                  variable_with("LD_PRELOAD", "libwarpsim_held_time.so"), variable_with("LD_LIBRARY_PATH", libraries_),
                  variable_with("ASAN_OPTIONS", "verify_asan_link_order=0")});
  }

  SubjectRun finish(RunLog log, const std::shared_ptr<const RunFolder>& folder) const {
    SubjectRun run{.launches = std::move(log.launches)};
    for (const ReadoutNote& note : log.readouts) {
      Readout& readout = run.outputs.emplace_back(Readout{note.buffer});
      types_->describe(readout, note.offset, note.bytes);
      readout.read = [note, folder] {
        std::vector<u8> bytes(note.bytes);
        std::ifstream file(note.path, std::ios::binary);
        file.seekg(static_cast<std::streamoff>(note.position));
        if (!file.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size())))
          throw InputError(fmt::format("cannot read back the outputs in {}", folder->path()));
        return bytes;
      };
    }
    return run;
  }

  ProgramRequest request_;
  const RunFolder own_folder_;
  const std::string libraries_ = fs::absolute(library_path()).parent_path() / "warpsim";
  const std::time_t start_ = std::time(nullptr);
  std::optional<BufferTypes> types_;
};

}  // namespace

std::unique_ptr<OptimizerSubject> program_subject(ProgramRequest request, const Config& config) {
  return std::make_unique<RepeatedProgram>(std::move(request), config);
}

}  // namespace warpsim
