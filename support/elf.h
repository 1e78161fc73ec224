// What we need to know of cubins and programs. Malformed input reads as empty.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/types.h"

namespace warpsim::elf {

// Of a cubin: the registers that ptxas gave each kernel.
std::map<std::string, u32> register_counts(std::string_view cubin);

// The sections whose names start so, by name.
std::multimap<std::string, std::string> sections_from(std::string_view image, std::string_view prefix);

// For each offset in the section that a relocation fills in, the index of its symbol.
std::map<u64, u64> relocated_symbols(std::string_view image, const std::string& section);

// Of a host's object file, or of each in an archive: the fat binary that nvcc made for separate compilation.
std::vector<std::string> linkable_fatbins(std::string_view object_or_archive);

// How long a 64-bit image is, going by its header, which is its first kHeaderBytes.
constexpr size_t kHeaderBytes = 64;
u64 image_bytes(std::string_view header);

struct Linkage {
  std::vector<std::string> needed;
  bool has_static_runtime = false;  // it registers device code, but not with a shared library
};
Linkage linkage_of(const std::string& program);

}  // namespace warpsim::elf
