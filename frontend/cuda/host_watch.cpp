#include "frontend/cuda/host_watch.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <csignal>

#include "frontend/cuda/status.h"
#include "sim/exec/bad_address.h"
#include "sim/sanitizer/sanitizer.h"
#include "support/call_stack.h"

namespace warpsim::cuda {
namespace {

constexpr u64 kWatchedPageBytes = Sanitizer::kHostPageBytes;
constexpr double kLookAheadSliceNs = 20'000;

bool (*handle_fault)(const HostFault&) = nullptr;
struct sigaction earlier_action;

void on_segmentation_fault(int signal, siginfo_t* info, [[maybe_unused]] void* context) {
  HostFault fault{address_of(info->si_addr)};
#ifdef __x86_64__
  constexpr greg_t kCausedByWrite = 2;
  const auto& registers = static_cast<const ucontext_t*>(context)->uc_mcontext.gregs;
  fault.is_write = (registers[REG_ERR] & kCausedByWrite) != 0;
  fault.instruction = pointer_to(registers[REG_RIP]);
  if (info->si_code == SI_KERNEL) fault.registers.assign(registers, registers + REG_RIP);
#endif
  if (handle_fault(fault)) return;
  // The instruction runs again, and meets whatever the program had set up.
  sigaction(signal, &earlier_action, nullptr);
  if (info->si_code <= 0) std::raise(signal);
}

void protect(u64 from, u64 to, int rights) { mprotect(pointer_to(from), to - from, rights); }

}  // namespace

void HostWatch::catch_faults(bool (*handle)(const HostFault&)) {
  handle_fault = handle;
  struct sigaction action{};
  action.sa_sigaction = on_segmentation_fault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, &earlier_action);
}

void HostWatch::begin_call() {
  ++calls_;
  for (const auto& [from, to] : std::exchange(protected_, {})) protect(from, to, PROT_READ | PROT_WRITE);
}

void HostWatch::end_call(Driver& driver, const std::function<bool(const Region&)>& is_registered) {
  if (--calls_ != 0 || driver.fault() || !is_registered) return;
  // Only running a kernel tells what it touches. One that polls may be waiting for the host's next call.
  const Sanitizer& sanitizer = *driver.sanitizer();
  while (driver.unfinished_launches() != 0 && driver.run_ahead(kLookAheadSliceNs) && !sanitizer.has_launch_that_polls())
    continue;

  std::vector<Sanitizer::Hazard> hazards = sanitizer.host_hazards();
  if (hazards.empty()) excused_pages_.clear();
  std::ranges::stable_sort(hazards, {}, &Sanitizer::Hazard::is_written);
  for (const Sanitizer::Hazard& hazard : hazards) {
    const Region* region = driver.memory().find(hazard.address);
    if (region == nullptr) continue;
    // A system call fails on a protected page, so none is protected that holds bytes which the host is free to use.
    const u64 end = hazard.address + hazard.bytes;
    const bool has_own_pages = !is_registered(*region), is_small = has_own_pages && region->bytes <= kWatchedPageBytes;
    const u64 from = is_small ? region->address : round_up(hazard.address, kWatchedPageBytes);
    const u64 to = is_small || (has_own_pages && end >= region->address + region->bytes)
                       ? round_up(end, kWatchedPageBytes)
                       : std::min(end, region->address + region->bytes) / kWatchedPageBytes * kWatchedPageBytes;
    if (from >= to) continue;
    protect(from, to, hazard.is_written ? PROT_NONE : PROT_READ);
    protected_.emplace_back(from, to);
  }
  for (const u64 page : excused_pages_) protect(page, page + kWatchedPageBytes, PROT_READ | PROT_WRITE);
}

bool HostWatch::excuse(const Driver& driver, const HostFault& fault) {
  const Region* region = driver.memory().find(fault.address / kWatchedPageBytes * kWatchedPageBytes);
  if (region == nullptr || region->kind < RegionKind::managed) return false;
  // Another thread may have been excused for this page meanwhile, but only once.
  const bool is_new = excused_pages_.insert(fault.address / kWatchedPageBytes * kWatchedPageBytes).second;
  return std::exchange(last_fault_, fault.address) != fault.address || is_new;
}

std::optional<Bug> HostWatch::new_bug_of(const Driver& driver, const HostFault& fault) {
  const auto where = [&] { return CallStack::from(fault.instruction).describe(); };
  std::vector<u64> suspects = fault.registers;
  suspects.push_back(fault.address);
  for (const u64 address : suspects) {
    const Region* region = address >= address_map::kDeviceBegin ? driver.memory().find(address) : nullptr;
    if (region == nullptr) continue;
    return Bug{BugKind::device_pointer_on_host,
               fmt::format("error: the host used a pointer to device memory, into {}\n  at {}\n"
                           "hint: fetch the bytes with cudaMemcpy, or allocate them with cudaMallocManaged",
                           describe(*region), where())};
  }
  const std::optional<std::string> rival = driver.sanitizer()->rival_of_host(fault.address, fault.is_write);
  if (!rival || !racing_instructions_.insert(fault.instruction).second) return std::nullopt;
  return Bug{
      BugKind::host_race,
      fmt::format("error: race on {}: nothing orders the host's {} at {} after {}\n"
                  "hint: wait first, with cudaStreamSynchronize, cudaEventSynchronize or cudaDeviceSynchronize",
                  describe(*driver.memory().find(fault.address)), fault.is_write ? "write" : "read", where(), *rival)};
}

}  // namespace warpsim::cuda
