// A program's device code: libraries, which are parsed and loaded at first use, and their kernels.
#pragma once

#include <vector_types.h>

#include <exception>

#include "frontend/cuda/fatbin.h"
#include "frontend/cuda/status.h"
#include "sim/host/driver.h"

namespace warpsim::cuda {

class Library;

// A CUfunction, a CUkernel and a cudaKernel_t alike.
struct Kernel {
  Library* library = nullptr;
  std::string name;
  // What cudaFuncSetAttribute sets.
  std::optional<u32> max_dynamic_shared;
  std::optional<u32> carve_out_percent;
  std::optional<Dim3> required_cluster;
  bool allows_large_clusters = false;
};

struct Symbol {
  u64 address = 0;
  u64 bytes = 0;
};

// A CUmodule, a CUlibrary and a registered fat binary alike.
class Library {
 public:
  // `image` must last until the first call to load().
  Library(const void* image, std::string name) : image_(image), name_(std::move(name)) {}

  // Throws the same error each time if the code cannot be read.
  LoadedModule& load(Driver& driver);
  void unload(Driver& driver);
  // The driver has been reset, which dropped the module.
  void forget_module() { module_ = nullptr; }

  // The binary that held it has gone.
  void forget_host() { managed_pointers_.clear(); }

  Kernel& kernel(const std::string& name);
  const std::map<std::string, Kernel>& kernels() const { return kernels_; }
  // A launch of it that lacks its shape and parameters.
  Launch prepare(Driver& driver, const Kernel& kernel, std::optional<u32> registers);
  Symbol symbol(Driver& driver, const std::string& name);

  // The host reaches a __managed__ variable through a pointer, which loading sets.
  void add_managed_variable(const std::string& name, void** pointer) { managed_pointers_.emplace(name, pointer); }
  bool has_managed_variables() const { return !managed_pointers_.empty(); }

 private:
  void parse(u32 compute_capability);

  const void* image_;
  std::string name_;
  std::shared_ptr<const ptx::Module> source_;
  std::map<std::string, u32> registers_;
  std::exception_ptr error_;
  LoadedModule* module_ = nullptr;
  std::map<std::string, Kernel> kernels_;
  std::map<std::string, u32> kernel_indices_;
  std::map<std::string, void**> managed_pointers_;
};

// The bytes of a file of PTX or a fat binary.
std::string read_code_file(const char* path);

// The file name of the program or library that holds the address.
std::string binary_holding(const void* address);

}  // namespace warpsim::cuda
