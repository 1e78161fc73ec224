#pragma once

#include <utility>

#include "support/types.h"

namespace warpsim {

constexpr u64 kHugePage = u64{2} << 20U;

// Pays now for the first touch of these bytes of some Pages, where the host can. Their contents stay as they are.
void populate(u8* start, u64 bytes);

// Zeroed host memory, aligned to 512 bytes or more, that costs nothing until it is touched.
class Pages {
 public:
  // Below this a mapping of its own would waste a page, and programs may make very many small allocations.
  static constexpr u64 kLeastMapped = u64{64} << 10U;

  Pages() = default;
  explicit Pages(u64 bytes);  // data() is null if the host refuses
  Pages(Pages&& other) noexcept : data_(std::exchange(other.data_, nullptr)), bytes_(other.bytes_) {}
  Pages& operator=(Pages&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Pages();

  u8* data() const { return data_; }

 private:
  u8* data_ = nullptr;
  u64 bytes_ = 0;
};

}  // namespace warpsim
