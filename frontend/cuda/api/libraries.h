// Code that a program loads at run time, as a library or a module.
#pragma once

#include "frontend/cuda/context.h"
#include "frontend/cuda/jit_options.h"

namespace warpsim::cuda {

// A module has an owner, and a library has none.
void load_code(Context& context, cudaLibrary_t* handle, const void* image, const std::string& name,
               const JitOptions& options, DriverContext* owner);

// Tells the user and the program's log. If the card would refuse that code too, the call just fails;
// otherwise the program could not be simulated.
[[noreturn]] void refuse_code(Context& context, const InputError& error, const DeviceCode& code,
                              const JitOptions& options);

}  // namespace warpsim::cuda
