#pragma once

#include <utility>

#include "isa/types.h"

namespace warpsim {

// Zeroed host memory, aligned to 512 bytes or more, that costs nothing until it is touched.
class Pages {
 public:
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
