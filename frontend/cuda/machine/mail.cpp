#include "frontend/cuda/machine/mail.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "frontend/cuda/machine/shared_memory.h"

namespace warpsim::cuda {
namespace {

std::string letter_path(const ProcessTable& processes, const std::string& subject, u32 reader) {
  return fmt::format("{}/letter.{}.{}", processes.folder(), subject, reader);
}

}  // namespace

// It is whole before any reader can see it.
void post_bytes(ProcessTable& processes, const std::string& subject, std::span<const u32> readers,
                std::span<const std::byte> header, std::span<const u8> body) {
  const std::string draft = processes.path_of(processes.new_name());
  std::array<char, Letter::kHeaderBytes> padded{};
  std::memcpy(padded.data(), header.data(), header.size());
  std::ofstream file(draft, std::ios::binary);
  file.write(padded.data(), padded.size()).write(reinterpret_cast<const char*>(body.data()), std::ssize(body));
  file.close();
  if (!file) fail_to_share(draft);
  for (const u32 reader : readers) {
    const std::string path = letter_path(processes, subject, reader);
    if (link(draft.c_str(), path.c_str()) != 0 && errno != EEXIST) fail_to_share(path);
  }
  unlink(draft.c_str());
  processes.note_post();
}

bool has_letter(const ProcessTable& processes, const std::string& subject, u32 reader) {
  return access(letter_path(processes, subject, reader).c_str(), F_OK) == 0;
}

std::optional<Letter> take_letter(const ProcessTable& processes, const std::string& subject, u32 reader) {
  const std::string path = letter_path(processes, subject, reader);
  std::error_code missing;
  const u64 bytes = std::filesystem::file_size(path, missing);
  if (missing) return std::nullopt;
  Letter letter{map_shared_file(path, bytes)};
  unlink(path.c_str());
  return letter;
}

}  // namespace warpsim::cuda
