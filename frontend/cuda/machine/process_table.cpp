#include "frontend/cuda/machine/process_table.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "frontend/cuda/machine/shared_memory.h"
#include "support/diagnostic.h"

namespace warpsim::cuda {
namespace {

struct flock byte_lock(short type, u32 place) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = place, .l_len = 1};
}

void set_lock(int file, short type, u32 place) {
  struct flock wanted = byte_lock(type, place);
  while (fcntl(file, F_SETLKW, &wanted) != 0 && errno == EINTR) continue;
}

}  // namespace

ProcessTable::ProcessTable(std::string folder)
    : folder_(std::move(folder)),
      shared_(std::reinterpret_pointer_cast<Shared>(map_shared_file(folder_ + "/processes", sizeof(Shared)))),
      locks_(open((folder_ + "/locks").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)),
      own_(shared_->joined++),
      has_ended_(kMostProcesses) {
  if (locks_ < 0) fail_to_share(folder_ + "/locks");
  if (own_ >= kMostProcesses)
    throw InputError(fmt::format("more than {} processes have used the GPUs", kMostProcesses));
  set_lock(locks_, F_WRLCK, own_);
  (*this)[own_].pid = getpid();
}

u32 ProcessTable::size() const { return std::min(shared_->joined.load(), kMostProcesses); }

bool ProcessTable::is_alive(u32 process) {
  if (process == own_ || (*this)[process].pid == 0) return true;  // the latter is just joining
  struct flock found = byte_lock(F_WRLCK, process);
  if (!has_ended_[process] && fcntl(locks_, F_GETLK, &found) == 0) has_ended_[process] = found.l_type == F_UNLCK;
  return !has_ended_[process];
}

std::string ProcessTable::path_of(SharedName name) const {
  return fmt::format("{}/shared.{}.{}", folder_, name.process, name.serial);
}

void ProcessTable::lock() { set_lock(locks_, F_WRLCK, kMostProcesses); }
void ProcessTable::unlock() { set_lock(locks_, F_UNLCK, kMostProcesses); }

}  // namespace warpsim::cuda
