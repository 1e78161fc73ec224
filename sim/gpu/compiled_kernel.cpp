#include "sim/gpu/compiled_kernel.h"

namespace warpsim {

const std::shared_ptr<const TimedCode>& CompiledKernel::timed_code() {
  if (!timed_code_) timed_code_ = std::make_shared<const TimedCode>(config_, *program_);
  return timed_code_;
}

const Steering& CompiledKernel::steering() {
  if (!steering_) steering_.emplace(*program_, code_);
  return *steering_;
}

CompiledKernel& CompiledKernels::of(const std::shared_ptr<const Program>& program) {
  if (const auto found = kernels_.find(program.get()); found != kernels_.end()) return found->second;
  if (kernels_.size() >= sweep_at_) {
    std::erase_if(kernels_, [](const auto& entry) { return entry.second.program().use_count() == 1; });
    sweep_at_ = 2 * kernels_.size() + 1;
  }
  return kernels_.try_emplace(program.get(), config_, program, are_checked_).first->second;
}

}  // namespace warpsim
