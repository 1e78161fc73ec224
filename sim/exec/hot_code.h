// A kernel's native code, made once the interpreter has spent, or is about to spend, as long on the kernel as compiling
// it will take. Both give the same results and the same records, so it does not matter when that is, or on which
// thread.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>

#include "isa/native/native_code.h"

namespace warpsim {

struct BoundCode;

class HotCode {
 public:
  // Each way of running has code of its own.
  struct Way {
    bool is_timed;
    bool is_whole_warp;
  };

  // For the whole process. Only tests change them.
  struct Settings {
    std::optional<u64> ops_before_compiling;
    std::optional<simd::InstructionSet> instruction_set;
  };
  static Settings& settings();

  // Both must outlive it.
  HotCode(const Program& program, const BoundCode& code);

  const native::Code* find(Way way) const { return versions_[index_of(way)].ready.load(std::memory_order_acquire); }
  void note_interpreted(Way way, u64 ops);

 private:
  struct Version {
    std::atomic<const native::Code*> ready = nullptr;
    std::atomic<u64> interpreted = 0;
    std::unique_ptr<native::Code> code;
  };
  static size_t index_of(Way way) { return (way.is_timed ? 2 : 0) + (way.is_whole_warp ? 1 : 0); }
  std::unique_ptr<native::Code> compile(Way way) const;

  const Program& program_;
  const BoundCode& code_;
  const u64 ops_before_compiling_;
  std::array<Version, 4> versions_;
};

}  // namespace warpsim
