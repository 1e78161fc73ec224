#include "frontend/cuda/machine/shared_memory.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "support/diagnostic.h"

namespace warpsim::cuda {

void fail_to_share(const std::string& path) {
  throw InputError(fmt::format("cannot write {}: {}", path, std::strerror(errno)),
                   "processes and ranks exchange data there; give TMPDIR a folder with more room");
}

std::shared_ptr<u8> map_shared_file(const std::string& path, u64 bytes) {
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  // Room is claimed now, as a full disk would otherwise be a signal at some later store.
  const bool has_room = file >= 0 && (errno = posix_fallocate(file, 0, static_cast<off_t>(bytes))) == 0;
  void* start = has_room ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  if (file >= 0) close(file);
  if (start == MAP_FAILED) fail_to_share(path);
  return {static_cast<u8*>(start), [bytes](u8* pages) { munmap(pages, bytes); }};
}

std::shared_ptr<u8> create_shared_memory(const std::string& path, std::span<const u8> contents) {
  static constexpr std::array<u8, 4096> kZeros{};
  const std::shared_ptr<u8> pages = map_shared_file(path, contents.size());
  for (size_t at = 0; at < contents.size(); at += kZeros.size()) {
    const size_t count = std::min(kZeros.size(), contents.size() - at);
    if (std::memcmp(&contents[at], kZeros.data(), count) != 0) std::memcpy(pages.get() + at, &contents[at], count);
  }
  return {pages.get(), [pages, path](u8* /*start*/) { unlink(path.c_str()); }};
}

std::shared_ptr<u8> open_shared_memory(const std::string& path, u64 bytes) {
  std::error_code missing;
  return std::filesystem::file_size(path, missing) == bytes ? map_shared_file(path, bytes) : nullptr;
}

}  // namespace warpsim::cuda
