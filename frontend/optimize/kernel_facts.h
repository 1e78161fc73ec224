// What the original run showed of a function: how often its lines ran and, for a kernel, what it was launched with.
#pragma once

#include "frontend/replay/run_log.h"
#include "sim/config/config.h"

namespace warpsim {

// Parameters are named by their offsets.
struct FunctionFacts {
  const Config* config = nullptr;
  const LineCounts* line_counts = nullptr;  // of its module
  std::vector<const LaunchNote*> launches;  // none for a device function

  double runs_of(u32 line) const;
  // The word there, if every launch had the same.
  std::optional<u32> constant_word(u32 parameter) const;
  bool is_pointer(u32 parameter) const;
  // The greatest power of two that divided every value of a pointer.
  u64 alignment(u32 parameter) const;
  // Whether any launch had both pointing into one allocation.
  bool have_met(u32 parameter, u32 other) const;
  bool has_pointed_into(u32 parameter, const std::string& buffer) const;
};

// Of an operand that names one of a kernel's parameters.
std::optional<u32> parameter_offset(const ptx::Definition& kernel, const ptx::Operand& address);

}  // namespace warpsim
