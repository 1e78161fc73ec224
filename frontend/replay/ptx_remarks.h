// Comments at the end of a rewritten module, which say what code it stands for and how its kernels are launched:
//   // warpsim: stands for PTX_KEY IMAGE_KEY
//   // warpsim: block THREADS KERNEL
// It is all inline, since the library that is preloaded on a real card links nothing of ours.
#pragma once

#include <charconv>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/types.h"

namespace warpsim {

// Names a folder of such modules.
constexpr const char* kPtxFolderVariable = "WARPSIM_PTX";
constexpr std::string_view kRemarkStart = "// warpsim: ";

struct PtxRemarks {
  u64 ptx_key = 0;
  u64 image_key = 0;
  std::vector<std::pair<std::string, u32>> block_sizes;  // by kernel

  explicit PtxRemarks(std::string_view text) {
    const auto number = [](std::string_view& rest, int base) {
      u64 value = 0;
      const char* end = std::from_chars(rest.data(), rest.data() + rest.size(), value, base).ptr;
      rest.remove_prefix(std::min<size_t>(end - rest.data() + 1, rest.size()));
      return value;
    };
    const auto take = [](std::string_view& rest, std::string_view word) {
      if (!rest.starts_with(word)) return false;
      rest.remove_prefix(word.size());
      return true;
    };
    while (!text.empty()) {
      std::string_view line = text.substr(text.rfind('\n') + 1);
      text.remove_suffix(std::min(line.size() + 1, text.size()));
      line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
      if (line.empty()) continue;
      if (!take(line, kRemarkStart)) break;
      if (take(line, "stands for ")) {
        ptx_key = number(line, 16);
        image_key = number(line, 16);
      } else if (take(line, "block ")) {
        const auto threads = static_cast<u32>(number(line, 10));
        block_sizes.emplace_back(line, threads);
      }
    }
  }

  // 0 if it stays as the program has it.
  u32 block_size(std::string_view kernel) const {
    for (const auto& [name, threads] : block_sizes) {
      if (name == kernel) return threads;
    }
    return 0;
  }
};

// The grid that has the same threads in blocks of `threads`, if there is one.
inline std::optional<u32> regrouped_grid(const Dim3& grid, const Dim3& block, u32 threads) {
  const u64 all = u64{grid.x} * block.x;
  if (threads == 0 || all != grid.volume() * block.volume() || all % threads != 0 || all >> 31U != 0) return {};
  return static_cast<u32>(all / threads);
}

// FNV-1a.
inline u64 code_key(std::string_view bytes) {
  u64 key = 0xCBF29CE484222325;
  for (const char byte : bytes) key = (key ^ static_cast<u8>(byte)) * 0x100000001B3;
  return key;
}

// What nvcc's host code registers.
struct FatbinWrapper {
  static constexpr std::string_view kMagic = "\xb1\x43\x62\x46";

  u32 magic;
  u32 version;
  const char* fatbin;
  const void* linked_from;
};

// 0 for any other kind of code.
inline u64 image_key(const void* image) {
  constexpr size_t kHeaderBytes = 16;
  if (std::strncmp(static_cast<const char*>(image), FatbinWrapper::kMagic.data(), FatbinWrapper::kMagic.size()) != 0)
    return 0;
  const char* fatbin = static_cast<const FatbinWrapper*>(image)->fatbin;
  u64 body_bytes = 0;
  std::memcpy(&body_bytes, fatbin + kHeaderBytes - sizeof body_bytes, sizeof body_bytes);
  return code_key({fatbin + kHeaderBytes, body_bytes});
}

}  // namespace warpsim
