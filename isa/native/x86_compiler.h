#pragma once

#include "isa/native/native_code.h"

namespace warpsim::native {

// As Code::compile.
std::unique_ptr<Code> compile_for_x86(const Program& program, std::span<const Step> steps, bool for_whole_warps,
                                      simd::InstructionSet set);

}  // namespace warpsim::native
