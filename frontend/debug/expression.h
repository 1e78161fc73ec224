// C expressions over a thread's variables, with gdb's `first@count` for an array. They change nothing.
#pragma once

#include "frontend/debug/thread_view.h"

namespace warpsim::debug {

// The result's bytes have been read. Throws InputError.
Value evaluate(std::string_view text, const ThreadView& thread);

}  // namespace warpsim::debug
