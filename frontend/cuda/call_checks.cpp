#include "frontend/cuda/call_checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/cuda/errors.h"

namespace warpsim::cuda {
namespace {

// A program may well expect other errors, such as a lack of memory, and go by what the call returns.
bool is_mistake(cudaError_t code) {
  constexpr std::array kMistakes{cudaErrorInvalidValue,           cudaErrorInvalidConfiguration,
                                 cudaErrorInvalidPitchValue,      cudaErrorInvalidSymbol,
                                 cudaErrorInvalidMemcpyDirection, cudaErrorInvalidDeviceFunction,
                                 cudaErrorInvalidResourceHandle,  cudaErrorLaunchOutOfResources,
                                 cudaErrorInvalidClusterSize,     cudaErrorCooperativeLaunchTooLarge};
  return std::ranges::count(kMistakes, code) != 0;
}

}  // namespace

void CallChecks::note_error(cudaError_t code, const std::string& cause) {
  if (is_mistake(code)) unseen_.try_emplace({CallStack::here(), code}, cause.empty() ? error_meaning(code) : cause);
}

void CallChecks::note_error_seen(cudaError_t code) {
  std::erase_if(unseen_, [code](const auto& entry) { return entry.first.second == code; });
}

std::vector<Bug> CallChecks::bugs_at_exit() const {
  std::vector<Bug> bugs;
  // A library's errors and caches are its own affair.
  for (const auto& [call, cause] : unseen_) {
    if (!call.first.starts_in_program()) continue;
    bugs.push_back(
        {BugKind::unchecked_error,
         fmt::format("error: a call failed with {}, and the program never asked for that error: {}\n  at {}\n"
                     "hint: check what each call returns, and call cudaGetLastError() after each launch",
                     runtime_error_name(call.second), cause, call.first.describe())});
  }
  std::map<CallStack, std::pair<u64, u64>> leaks;
  for (const auto& [address, live] : live_) {
    auto& [count, bytes] = leaks[live.made_by];
    ++count;
    bytes += live.bytes;
  }
  // The exit frees what a program needed all along. Only a call that is repeated can make the loss grow.
  for (const auto& [stack, leak] : leaks) {
    if (!stack.starts_in_program()) continue;
    const bool is_repeated = leak.first > 1;
    bugs.push_back(
        {BugKind::leak,
         fmt::format("{}: leak: {} bytes{} were never freed\n  allocated at {}", is_repeated ? "error" : "warning",
                     leak.second, is_repeated ? fmt::format(" in {} allocations", leak.first) : "", stack.describe()),
         is_repeated});
  }
  return bugs;
}

}  // namespace warpsim::cuda
