// All that depends only on a kernel and a config. It is made at the kernel's first launch, and shared by the rest.
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>

#include "sim/core/timed_code.h"
#include "sim/exec/bound_code.h"
#include "sim/gpu/steering.h"

namespace warpsim {

class CompiledKernel {
 public:
  // Throws InputError if an instruction is not supported. The config must outlive it.
  CompiledKernel(const Config& config, std::shared_ptr<const Program> program, bool is_checked)
      : config_(config), program_(std::move(program)), code_(*program_, is_checked) {}

  const std::shared_ptr<const Program>& program() const { return program_; }
  const BoundCode& code() const { return code_; }

  // Not every mode needs these, so each is made when first asked for.
  const std::shared_ptr<const TimedCode>& timed_code();
  const Steering& steering();

 private:
  const Config& config_;
  std::shared_ptr<const Program> program_;
  BoundCode code_;
  std::shared_ptr<const TimedCode> timed_code_;
  std::optional<Steering> steering_;
};

class CompiledKernels {
 public:
  explicit CompiledKernels(const Config& config, bool are_checked = false)
      : config_(config), are_checked_(are_checked) {}

  // The reference lasts while the caller holds the program.
  CompiledKernel& of(const std::shared_ptr<const Program>& program);
  size_t size() const { return kernels_.size(); }

 private:
  const Config& config_;
  bool are_checked_;
  std::unordered_map<const Program*, CompiledKernel> kernels_;
  size_t sweep_at_ = 0;  // the size at which unloaded kernels are next looked for
};

}  // namespace warpsim
