#include "frontend/cuda/fatbin.h"
#include "support/elf.h"
#include "tests/fuzz/targets.h"

namespace warpsim::fuzz {
namespace {

void read_fat_binary(const std::string& input) {
  elf::register_counts(input);
  elf::linkable_fatbins(input);
  cuda::require_whole_image(input, "fuzz.fatbin");
  cuda::read_device_code(input.c_str(), 90, "fuzz.fatbin");
}

const RegisterTarget kFatbin{"fatbin", read_fat_binary};

}  // namespace
}  // namespace warpsim::fuzz
