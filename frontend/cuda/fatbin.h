// Finds the PTX in whatever a program hands to the driver as code.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/diagnostic.h"

namespace warpsim::cuda {

// What a program may tell the compiler of its kernels, as ptxas's flags do. 0 means no limit.
struct CompileOptions {
  u32 max_registers = 0;
  u32 least_threads = 0;  // that a block must be able to have
  u32 max_threads = 0;
  u32 min_blocks = 0;
  u32 overrides_directives = 0;
};

struct DeviceCode {
  std::vector<std::string> units;         // PTX; several if they are to be linked
  std::map<std::string, u32> registers;   // by kernel, where there is a cubin for this GPU
  std::optional<CompileOptions> options;  // those that the linker was given
  bool is_from_compiler = true;           // and so is valid, whatever we make of it
};

// There is code, but none that this GPU could be given as PTX.
class NoUsablePtx : public InputError {
 public:
  using InputError::InputError;
};

// `image` is PTX text, a fat binary, nvcc's wrapper of one, a cubin that carries its PTX, or what pack_units made.
// `name` is for messages.
DeviceCode read_device_code(const void* image, u32 compute_capability, const std::string& name);

// An image says how long it is, and is believed. So one that comes from a file, or with a size, must pass this first.
void require_whole_image(std::string_view bytes, const std::string& name);

// What the driver API's linker returns in place of a cubin.
std::string pack_units(const std::vector<std::string>& units, const CompileOptions& options);

}  // namespace warpsim::cuda
