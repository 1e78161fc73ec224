#pragma once

namespace warpsim::cuda {

// Each is null for a code that it does not know. The names are generated from the toolkit's headers.
const char* runtime_error_name(int code);
const char* driver_error_name(int code);
const char* error_meaning(int code);

}  // namespace warpsim::cuda
