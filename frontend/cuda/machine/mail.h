// Messages between ranks, in one process or in several. Each is a file, with a link for each reader, so it outlasts its
// sender and goes when all have read it.
#pragma once

#include <cstring>
#include <optional>
#include <span>

#include "frontend/cuda/machine/process_table.h"

namespace warpsim::cuda {

struct Letter {
  static constexpr size_t kHeaderBytes = 64;

  std::shared_ptr<u8> pages;

  template <class Header>
  Header header() const {
    Header header;
    std::memcpy(static_cast<void*>(&header), pages.get(), sizeof header);
    return header;
  }
  const u8* body() const { return pages.get() + kHeaderBytes; }
};

// Throws InputError if there is no room.
void post_bytes(ProcessTable& processes, const std::string& subject, std::span<const u32> readers,
                std::span<const std::byte> header, std::span<const u8> body);

template <class Header>
void post(ProcessTable& processes, const std::string& subject, std::span<const u32> readers, const Header& header,
          std::span<const u8> body = {}) {
  static_assert(sizeof header <= Letter::kHeaderBytes);
  post_bytes(processes, subject, readers, std::as_bytes(std::span(&header, 1)), body);
}

bool has_letter(const ProcessTable& processes, const std::string& subject, u32 reader);
std::optional<Letter> take_letter(const ProcessTable& processes, const std::string& subject, u32 reader);

}  // namespace warpsim::cuda
