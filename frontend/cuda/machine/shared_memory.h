// Memory that lies in a file of the exec folder, so that any of the program's processes can have it.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "support/types.h"

namespace warpsim::cuda {

// Zeroed. The file may exist already. Throws InputError if there is no room for it.
std::shared_ptr<u8> map_shared_file(const std::string& path, u64 bytes);

// A new file with these contents, whose name goes when this process is done with it.
std::shared_ptr<u8> create_shared_memory(const std::string& path, std::span<const u8> contents);

// Null if there is no such file of that size.
std::shared_ptr<u8> open_shared_memory(const std::string& path, u64 bytes);

[[noreturn]] void fail_to_share(const std::string& path);

}  // namespace warpsim::cuda
