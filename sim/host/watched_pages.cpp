#include "sim/host/watched_pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace warpsim {

namespace {

// Linux maps the neighbours of a page that is read, up to an aligned run of this size.
constexpr u64 kFaultAroundBytes = 64U << 10U;

}  // namespace

// A shared mapping keeps its contents when its page-table entries are dropped.
WatchedPages::WatchedPages(u64 bytes, u64 granule) : bytes_(bytes), granule_(granule) {
  if (bytes > ~u64{0} / 2) return;
  mapped_bytes_ = bytes + 2 * kFaultAroundBytes;
  void* mapping =
      mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return;
  mapping_ = mapping;
  data_ = reinterpret_cast<u8*>(round_up(reinterpret_cast<u64>(mapping), kFaultAroundBytes));
#ifdef MADV_NOHUGEPAGE
  madvise(mapping_, mapped_bytes_, MADV_NOHUGEPAGE);
#endif
}

WatchedPages::~WatchedPages() {
  if (mapping_ != nullptr) munmap(mapping_, mapped_bytes_);
}

std::vector<u64> WatchedPages::take_touched() const {
  const int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  if (pagemap < 0) return {};
  const auto page = static_cast<u64>(sysconf(_SC_PAGESIZE));
  std::vector<u64> entries(ceil_div(bytes_, page));
  const auto first = static_cast<off_t>(reinterpret_cast<u64>(data_) / page * sizeof(u64));
  const ssize_t got = pread(pagemap, entries.data(), entries.size() * sizeof(u64), first);
  close(pagemap);

  constexpr u64 kPresent = u64{1} << 63U;
  std::vector<u64> touched;
  for (u64 i = 0; got > 0 && i < entries.size(); ++i) {
    const u64 granule = i * page / granule_;
    if ((entries[i] & kPresent) != 0 && (touched.empty() || touched.back() != granule)) touched.push_back(granule);
  }
  if (!touched.empty()) madvise(data_, bytes_, MADV_DONTNEED);
  return touched;
}

}  // namespace warpsim
