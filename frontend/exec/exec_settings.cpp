#include "frontend/exec/exec_settings.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <regex.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <iomanip>
#include <sstream>

#include "frontend/code/modules.h"
#include "sim/config/load.h"
#include "sim/config/plugins.h"
#include "sim/config/value.h"
#include "support/output_file.h"
#include "support/text_file.h"

namespace warpsim {
namespace {

// Both ends are of one build, so the order of the fields is the whole format.
template <class Visit>
void visit_fields(ExecSettings& s, Visit visit) {
  SimOptions& o = s.options;
  visit(o.mode, o.jobs, o.seed, o.cold_caches, o.sanitize, o.allow_stray_reads, o.max_instructions, o.max_cycles,
        s.registers, s.timed.kernels, s.timed.skip, s.timed.count, s.capture_folder, s.detail, s.described, s.what_if,
        s.logs.block, s.logs.warp, s.logs.memory, o.sustained, s.plugins, s.keeps_series, s.interval, s.rank_timeout_s);
}

template <class T>
void put(std::ostream& out, const T& value) {
  out << static_cast<u64>(value) << '\n';
}
template <class T>
void put(std::ostream& out, const std::optional<T>& value) {
  out << value.has_value() << ' ' << value.value_or(0) << '\n';
}
void put(std::ostream& out, const std::string& value) { out << std::quoted(value) << '\n'; }
void put(std::ostream& out, const std::vector<std::string>& values) {
  put(out, values.size());
  for (const std::string& value : values) put(out, value);
}

template <class T>
void get(std::istream& in, T& value) {
  u64 number = 0;
  in >> number;
  value = static_cast<T>(number);
}
template <class T>
void get(std::istream& in, std::optional<T>& value) {
  bool present = false;
  in >> present >> value.emplace();
  if (!present) value.reset();
}
void get(std::istream& in, std::string& value) { in >> std::quoted(value); }
void get(std::istream& in, std::vector<std::string>& values) {
  size_t count = 0;
  get(in, count);
  values.resize(count);
  for (std::string& value : values) get(in, value);
}

}  // namespace

void hold_exec_folder(const std::string& folder) { flock(open(folder.c_str(), O_RDONLY | O_CLOEXEC), LOCK_SH); }

void wait_until_exec_folder_is_free(const std::string& folder) {
  const int held = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (flock(held, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    fmt::print(stderr, "note: waiting for a process that the program left running, as it may use the GPU\n");
    flock(held, LOCK_EX);
  }
  close(held);
}

void write_exec_settings(const std::string& folder, ExecSettings settings) {
  std::ostringstream out;
  visit_fields(settings, [&out](const auto&... fields) { (put(out, fields), ...); });
  write_file(folder + "/settings", out.str());
  write_file(folder + kPidName, std::to_string(getpid()));
  write_file(folder + "/config.yaml", config_text(settings.config, false));
}

ExecSettings read_exec_settings(const std::string& folder) {
  ExecSettings settings;
  std::istringstream in(read_file(folder + "/settings", kMaxTextFileBytes));
  visit_fields(settings, [&in](auto&... fields) { (get(in, fields), ...); });
  for (const std::string& plugin : settings.plugins) load_plugin(plugin);
  settings.config = load_config(folder + "/config.yaml");
  return settings;
}

InputError static_runtime_error(std::string_view binary) {
  const auto lies_in = [binary](std::string_view folder) { return binary.find(folder) != std::string_view::npos; };
  const auto error = [](std::string_view what, std::string_view hint) {
    return InputError(fmt::format("{} has the CUDA runtime linked statically", what), hint);
  };
  // Building these two again would not help.
  if (lies_in("/cupy_backends/")) {
    return error(
        "CuPy, since version 13,",
        "that runtime needs NVIDIA's own driver; `pip install 'cupy-cuda12x<13'` runs, as do Numba and PyCUDA");
  }
  if (lies_in("/cuda/bindings/")) {
    return error("cuda.bindings.runtime",
                 "that runtime needs NVIDIA's own driver; cuda.bindings.driver runs, and so does the runtime of "
                 "cuda-python 12.6");
  }
  return error(binary,
               fmt::format("build it again from clean, as in `warpsim exec -- {}`, which gives nvcc `-cudart "
                           "shared`; if its build files give the path of libcudart_static.a, make that libcudart.so",
                           lies_in("-packages/") ? "pip install --force-reinstall --no-cache-dir SOURCE" : "make"));
}

bool kernel_matches(const std::string& expression, const std::string& kernel) {
  if (expression.empty()) return true;
  regex_t compiled{};
  if (const int error = regcomp(&compiled, expression.c_str(), REG_EXTENDED | REG_NOSUB)) {
    std::array<char, 128> cause{};
    regerror(error, &compiled, cause.data(), cause.size());
    throw InputError(fmt::format("'{}' is not a regular expression: {}", expression, cause.data()));
  }
  const auto matches = [&compiled](const std::string& name) {
    return regexec(&compiled, name.c_str(), 0, nullptr, 0) == 0;
  };
  const bool found = matches(readable_name(kernel)) || matches(kernel);
  regfree(&compiled);
  return found;
}

}  // namespace warpsim
