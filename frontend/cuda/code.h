// A program's device code: libraries, which are parsed and loaded at first use, and their kernels.
#pragma once

#include <exception>
#include <map>

#include "frontend/cuda/driver_context.h"
#include "frontend/cuda/fatbin.h"
#include "frontend/cuda/status.h"
#include "sim/host/driver.h"

namespace warpsim::cuda {

class Library;

// What cuFuncSetBlockShape, cuParamSetv and their like have set, for cuLaunchGrid.
struct StagedLaunch {
  Dim3 block{0, 0, 0};
  u32 shared_bytes = 0;
  std::vector<u8> parameters;
};

// A CUfunction, a CUkernel and a cudaKernel_t alike.
struct Kernel {
  Library* library = nullptr;
  std::string name;

  // What the program has set.
  std::optional<u32> max_dynamic_shared;
  std::optional<u32> carve_out_percent;
  cudaFuncCache cache_preference = cudaFuncCachePreferNone;
  Dim3 required_cluster{0, 0, 0};
  int cluster_policy = cudaClusterSchedulingPolicyDefault;
  bool allows_large_clusters = false;
  StagedLaunch staged;

  // What Library::prepare has found, so that a launch need look nothing up.
  std::map<u32, Launch> prepared;  // by device
  bool uses_heap = false;
  bool uses_printf = false;
  std::optional<bool> has_ptx;  // known once a rehearsal has met it
};

struct Symbol {
  u64 address = 0;
  u64 bytes = 0;
  bool is_managed = false;
};

// A CUmodule, a CUlibrary and a registered fat binary alike.
class Library {
 public:
  // `image` must last until the first call to load(). With no name, it is named after the binary that holds it.
  explicit Library(const void* image, std::string name = {}, CompileOptions options = {})
      : image_(image), name_(std::move(name)), options_(options) {}

  // Throws the same error each time if the code cannot be read.
  LoadedModule& load(Driver& driver, u32 device);
  // They start afresh at their next use there.
  void release_variables_on(u32 device);
  void unload(Driver& driver);
  // The driver has been reset, which dropped the module.
  void forget_module();

  // One that is there only as machine code counts, and is refused when it is prepared.
  bool has_kernel(Driver& driver, u32 device, const std::string& name);
  Kernel& kernel(const std::string& name);
  // A launch of it that lacks its shape and parameters.
  const Launch& prepare(Driver& driver, u32 device, Kernel& kernel, std::optional<u32> registers);
  Symbol symbol(Driver& driver, u32 device, const std::string& name);
  // Once it is loaded.
  u64 constant_bytes() const { return constant_bytes_; }

  // The host reaches a __managed__ variable through a pointer, which loading sets.
  void add_managed_variable(const std::string& name, void** pointer) { managed_pointers_.emplace(name, pointer); }
  bool has_managed_variables() const { return !managed_pointers_.empty(); }
  // The binary that held it has gone.
  void forget_host() { managed_pointers_.clear(); }

  DriverContext* owner = nullptr;    // of a CUmodule
  std::vector<const void*> handles;  // by which the program knows its kernels and variables

 private:
  void parse(const Config& config);

  const void* image_;
  std::string name_;
  CompileOptions options_;
  std::shared_ptr<const ptx::Module> source_;
  std::map<std::string, u32> registers_;
  u64 constant_bytes_ = 0;
  std::exception_ptr error_;
  LoadedModule* module_ = nullptr;
  std::map<std::string, Kernel> kernels_;
  std::map<std::string, void**> managed_pointers_;
};

// The bytes of a file of PTX or a fat binary.
std::string read_code_file(const char* path);

// The program or library that holds the address: its path, and its file name.
std::string_view path_of_binary_holding(const void* address);
std::string binary_holding(const void* address);

}  // namespace warpsim::cuda
