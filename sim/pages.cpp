#include "sim/pages.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

namespace warpsim {
namespace {

constexpr u64 kLeastMapped = Pages::kLeastMapped;
constexpr std::align_val_t kSmallAlignment{512};

u64 mapped_bytes(u64 bytes) { return round_up(bytes, bytes >= kHugePage ? kHugePage : kLeastMapped); }

u8* map(u64 bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? nullptr : static_cast<u8*>(start);
}

// Huge pages cut the cost of first touches, which otherwise rivals that of simulating a streaming kernel.
u8* map_huge(u64 bytes) {
  u8* start = map(bytes + kHugePage);
  if (start == nullptr) return nullptr;
  const u64 skipped = -reinterpret_cast<std::uintptr_t>(start) % kHugePage;
  if (skipped != 0) munmap(start, skipped);
  munmap(start + skipped + bytes, kHugePage - skipped);
#ifdef MADV_HUGEPAGE
  madvise(start + skipped, bytes, MADV_HUGEPAGE);
#endif
  return start + skipped;
}

}  // namespace

void populate([[maybe_unused]] u8* start, [[maybe_unused]] u64 bytes) {
#ifdef MADV_POPULATE_WRITE
  madvise(start, bytes, MADV_POPULATE_WRITE);
#endif
}

Pages::Pages(u64 bytes) : bytes_(bytes) {
  if (bytes < kLeastMapped) {
    data_ = static_cast<u8*>(operator new(bytes, kSmallAlignment, std::nothrow));
    if (data_ != nullptr) std::memset(data_, 0, bytes);
  } else if (bytes < u64{1} << 47U) {
    data_ = bytes >= kHugePage ? map_huge(mapped_bytes(bytes)) : map(mapped_bytes(bytes));
  }
}

Pages::~Pages() {
  if (data_ == nullptr) return;
  if (bytes_ < kLeastMapped) {
    operator delete(data_, kSmallAlignment);
  } else {
    munmap(data_, mapped_bytes(bytes_));
  }
}

}  // namespace warpsim
