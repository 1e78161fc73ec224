#include "sim/model_heap.h"

#include <array>
#include <bit>
#include <mutex>
#include <new>
#include <utility>

#include "sim/pages.h"

namespace warpsim {
namespace {

constexpr size_t kMostAlignment = 128;
constexpr u32 kSizeBits = 3;  // sizes are rounded up to this many significant bits
// The first region has small pages, so that a small run stays small.
constexpr size_t kFirstRegionBytes = kHugePage / 8, kRegionBytes = 16 * kHugePage;

// A sanitizer must see each piece for itself.
#ifdef WARPSIM_SANITIZED
constexpr size_t kLargestPiece = 0;
#else
constexpr size_t kLargestPiece = kHugePage / 4;
#endif

class ModelHeap {
 public:
  void* allocate(size_t bytes) {
    const SizeClass size = class_of(bytes);
    const std::scoped_lock lock(mutex_);
    if (FreePiece*& first = free_[size.index]; first != nullptr) return std::exchange(first, first->next);
    used_ = round_up(used_, std::min(size.bytes & -size.bytes, kMostAlignment));
    if (used_ + size.bytes > room_) {
      room_ = regions_.empty() && size.bytes <= kFirstRegionBytes ? kFirstRegionBytes : kRegionBytes;
      used_ = 0;
      if (regions_.emplace_back(room_).data() == nullptr) {
        room_ = 0;
        throw std::bad_alloc();
      }
      if (room_ == kFirstRegionBytes) populate(regions_.back().data(), room_);
    }
    return regions_.back().data() + std::exchange(used_, used_ + size.bytes);
  }

  void free(void* piece, size_t bytes) {
    const std::scoped_lock lock(mutex_);
    FreePiece*& first = free_[class_of(bytes).index];
    first = new (piece) FreePiece{first};
  }

 private:
  struct FreePiece {
    FreePiece* next;
  };
  struct SizeClass {
    size_t index;
    size_t bytes;
  };

  static SizeClass class_of(size_t bytes) {
    const size_t shift = std::max<size_t>(std::bit_width(bytes - 1), kSizeBits + 4) - kSizeBits;
    const size_t steps = ((bytes - 1) >> shift) + 1;
    return {(shift << kSizeBits) + steps, steps << shift};
  }

  std::mutex mutex_;
  std::deque<Pages> regions_;
  size_t used_ = 0;  // of the latest
  size_t room_ = 0;
  std::array<FreePiece*, std::bit_width(kHugePage) << kSizeBits> free_{};
};

// Never destroyed, as a GPU may be in a static object.
ModelHeap& model_heap() {
  static auto* const heap = new ModelHeap;
  return *heap;
}

bool is_for_model_heap(size_t bytes) { return bytes != 0 && bytes <= kLargestPiece; }

}  // namespace

void* allocate_for_model(size_t bytes) {
  return is_for_model_heap(bytes) ? model_heap().allocate(bytes)
                                  : operator new(bytes, std::align_val_t{kMostAlignment});
}

void free_for_model(void* piece, size_t bytes) noexcept {
  is_for_model_heap(bytes) ? model_heap().free(piece, bytes) : operator delete(piece, std::align_val_t{kMostAlignment});
}

}  // namespace warpsim
