// The library's public face: a simulated GPU, modules, launches and reports. docs/library.md is its manual.
// Bad input throws InputError and a kernel's bug throws KernelFault, with the command line's messages.
#pragma once

#include <concepts>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "isa/ops/tensor_map.h"
#include "sim/exec/fault.h"
#include "sim/options.h"
#include "support/diagnostic.h"

namespace warpsim {

struct Report;
namespace ptx {
class Module;
}

namespace api {

std::string version();
std::vector<std::string> builtin_gpus();
// As --plugin, for its policies. No Gpu may be in use or in the making meanwhile.
void load_plugin(const std::string& path);

// An address on the device.
struct Pointer {
  u64 address = 0;
  Pointer operator+(u64 bytes) const { return {address + bytes}; }
};

// Parsed PTX. It may be launched on any GPU, and each holds its own copy of the module's variables.
class Module {
 public:
  // `name` is for messages.
  static Module from_text(std::string ptx, std::string name = "<ptx>");

  std::vector<std::string> kernels() const;
  // The bytes that each of a kernel's parameters takes.
  std::vector<u64> parameter_sizes(const std::string& kernel) const;

 private:
  friend class Gpu;
  explicit Module(std::shared_ptr<const ptx::Module> source) : source_(std::move(source)) {}

  std::shared_ptr<const ptx::Module> source_;
};

// A number is converted to its parameter's type. A Pointer, a struct or a TensorMap is passed as its bytes.
struct Argument {
  using Value = std::variant<s64, u64, double, std::vector<u8>>;

  Argument(std::signed_integral auto number) : value(s64{number}) {}
  Argument(std::unsigned_integral auto number) : value(u64{number}) {}
  Argument(std::floating_point auto number) : value(static_cast<double>(number)) {}
  Argument(std::nullptr_t) : Argument(Pointer{}) {}
  Argument(std::vector<u8> bytes) : value(std::move(bytes)) {}
  template <class Struct>
    requires std::is_class_v<Struct> && std::is_trivially_copyable_v<Struct>
  Argument(const Struct& object) : value(std::vector<u8>(sizeof object)) {
    std::memcpy(std::get<std::vector<u8>>(value).data(), &object, sizeof object);
  }

  Value value;
};

struct LaunchOptions {
  Dim3 grid;
  Dim3 block;
  u32 shared_bytes = 0;  // dynamic, a block
  std::optional<Dim3> cluster;
  std::optional<u32> registers;  // a thread, where you know what ptxas gave
  bool cooperative = false;
};

class Report {
 public:
  // What json() or `warpsim run --json` wrote.
  static Report from_json(std::string text);

  size_t launches() const;
  // By Nsight Compute's names. These throw InputError for a launch or a metric that there is not.
  const std::map<std::string, double>& metrics(size_t launch = 0) const;
  double metric(const std::string& name, size_t launch = 0) const;
  std::string bottleneck(size_t launch = 0) const;  // empty if it was not timed
  double total_ns() const;

  std::string json() const;
  std::string text() const;
  std::string html() const;

 private:
  friend class Gpu;
  explicit Report(warpsim::Report report);

  struct State;
  std::shared_ptr<State> state_;
};

// One thread at a time may use a Gpu; different ones are independent. After a KernelFault, or an exception from
// SimOptions::on_progress or an observer, only report(), take_printed(), take_warnings() and reset() may be called.
class Gpu {
 public:
  // A built-in name or a config file, and overrides as --set takes them: "l2.size=25MiB".
  explicit Gpu(const std::string& config = "h100", const std::vector<std::string>& overrides = {},
               SimOptions options = {});
  Gpu(Gpu&& other) noexcept;
  Gpu& operator=(Gpu&& other) noexcept;
  ~Gpu();

  // A .ptx file, or a .cu file for nvcc to compile for this GPU.
  Module load(const std::string& path, const std::vector<std::string>& nvcc_flags = {}) const;

  // `name` is for the messages of faults.
  Pointer allocate(u64 bytes, const std::string& name = {});
  void release(Pointer allocation);
  // A .global or .const variable.
  Pointer symbol(const Module& module, const std::string& name);

  // Copies take simulated time, as from pageable memory.
  void copy_to_device(Pointer to, const void* from, u64 bytes);
  void copy_to_host(void* to, Pointer from, u64 bytes);
  // Device memory as it stands, at no cost in simulated time. It is valid until the allocation is released.
  std::span<const u8> peek(Pointer from, u64 bytes) const;

  // Runs a kernel to its end, and reports on that launch alone. An empty name means the module's only kernel.
  Report launch(const Module& module, const std::string& kernel, const LaunchOptions& options,
                const std::vector<Argument>& arguments = {});

  // Changes SimOptions::cold_caches from here on.
  void set_cold_caches(bool cold);

  // Every launch and copy so far.
  Report report() const;
  // What kernels have printed, and the simulator's warnings, since the last such call.
  std::string take_printed();
  std::vector<std::string> take_warnings();

  // Frees all memory, restores modules' variables and clears a fault. The clock and the report go on.
  void reset();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace api
}  // namespace warpsim
