#include "frontend/torch/value_process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "sim/exec/fault.h"

namespace warpsim::pytorch {

namespace {

off_t place_in_file(const u8* host) { return reinterpret_cast<off_t>(host); }

void require_room(bool found) {
  if (!found) throw KernelFault(FaultKind::trap, "error: the host ran out of memory for PyTorch's tensors");
}

// Repeats a read or a write, given as move(bytes done), until all are done.
template <class Move>
bool move_all(size_t count, Move move) {
  for (size_t done = 0; done < count;) {
    const ssize_t moved = move(done);
    if (moved == 0 || (moved < 0 && errno != EINTR)) return false;
    done += std::max<ssize_t>(moved, 0);
  }
  return true;
}

template <auto kCall>
void copy_with_file(int file, std::span<u8> bytes) {
  require_room(move_all(bytes.size(), [&](size_t done) {
    return kCall(file, bytes.data() + done, bytes.size() - done, place_in_file(bytes.data() + done));
  }));
}

void erase_from_file(int file, std::span<u8> bytes) {
  fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, place_in_file(bytes.data()), std::ssize(bytes));
}

void require_process(bool is_there) {
  if (!is_there) throw KernelFault(FaultKind::trap, "error: the process that computes PyTorch's operators has ended");
}

}  // namespace

// Moves a region's pages into the file, in place. That suits the caching allocator's segments, which are mappings of
// their own. The tensors of any other region are copied there and back.
bool ValueProcess::share(const Region& region) {
  static constexpr std::array<u8, size_t{64} << 10U> kZeros{};
  if (region.is_shared) return false;  // its pages are in another file
  if (shared_.contains(region.address)) return true;
  if (region.kind != RegionKind::device || (place_in_file(region.host) | region.bytes) % kHugePage != 0 ||
      !is_from_malloc_(region.address))
    return false;
  const std::span<u8> bytes(region.host, region.bytes);
  for (size_t at = 0; at < bytes.size(); at += kZeros.size()) {
    const std::span<u8> part = bytes.subspan(at, kZeros.size());
    if (std::memcmp(part.data(), kZeros.data(), part.size()) != 0) copy_with_file<pwrite>(memory_file_, part);
  }
  require_room(mmap(region.host, region.bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, memory_file_,
                    place_in_file(region.host)) != MAP_FAILED);
  shared_.emplace(region.address, bytes);
  return true;
}

void ValueProcess::drop_released(const AddressSpace& memory) {
  if (std::exchange(generation_, memory.generation()) == memory.generation()) return;
  std::erase_if(shared_, [&](const auto& entry) {
    const auto& [address, bytes] = entry;
    if (const Region* region = memory.find(address); region != nullptr && !region->is_shared) return false;
    erase_from_file(memory_file_, bytes);
    return true;
  });
}

void ValueProcess::send(const void* bytes, size_t count) const {
  require_process(move_all(count, [&](size_t done) {
    return ::send(socket_, static_cast<const u8*>(bytes) + done, count - done, MSG_NOSIGNAL);
  }));
}

void ValueProcess::receive(void* bytes, size_t count) const {
  require_process(
      move_all(count, [&](size_t done) { return recv(socket_, static_cast<u8*>(bytes) + done, count - done, 0); }));
}

// A request is the number of tensors, the job's length, the tensors' places and the job. A reply is the length of an
// error's message, and that message.
void ValueProcess::run(const AddressSpace& memory, std::string_view job, std::span<const StandIn::Operand> tensors) {
  drop_released(memory);
  std::vector<u64> request{tensors.size(), job.size()};
  std::vector<std::pair<std::span<u8>, bool>> copied;  // and whether they are written
  for (const StandIn::Operand& tensor : tensors) {
    u64& place = request.emplace_back();
    if (tensor.bytes == 0) continue;
    const Region* region = memory.find(tensor.address);
    if (region == nullptr || !region->holds(tensor.address, tensor.bytes)) {
      throw KernelFault(FaultKind::illegal_address, "error: an operator's tensor was freed before its turn came");
    }
    const std::span<u8> bytes(region->host_of(tensor.address), tensor.bytes);
    place = place_in_file(bytes.data());
    if (tensor.is_written) memory.mark_written(tensor.address, tensor.bytes);
    if (share(*region)) continue;
    copy_with_file<pwrite>(memory_file_, bytes);
    copied.emplace_back(bytes, tensor.is_written);
  }
  std::string message(reinterpret_cast<const char*>(request.data()), request.size() * sizeof(u64));
  message += job;
  send(message.data(), message.size());

  u64 length = 0;
  receive(&length, sizeof length);
  message.resize(length);
  receive(message.data(), length);
  for (const auto& [bytes, is_written] : copied) {
    if (is_written) copy_with_file<pread>(memory_file_, bytes);
  }
  for (const auto& [bytes, is_written] : copied) erase_from_file(memory_file_, bytes);
  if (length != 0) throw KernelFault(FaultKind::assertion, message);
}

}  // namespace warpsim::pytorch
