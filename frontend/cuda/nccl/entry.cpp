#include "frontend/cuda/nccl/entry.h"

#include <fmt/core.h>

#include "frontend/cuda/errors.h"

namespace warpsim::nccl {
namespace {

// These are never destroyed, since a program's own destructors still make calls.
std::string& refusal_text() {
  thread_local auto* const text = new std::string;
  return *text;
}

void finish(cuda::Context& context, Group ended) {
  if (!ended.joins.empty()) context.meetings().wait_on_host(std::move(ended.joins), [&] { context.runner().pause(); });
  launch(context, ended.requests);
  for (const std::shared_ptr<Communicator>& closing : ended.closing) {
    if (closing->last != nullptr) context.driver().wait(closing->last);
    closing->leave(context.meetings().link());
  }
}

}  // namespace

Group& group() {
  thread_local auto* const own = new Group;
  return *own;
}

cuda::Handles<Communicator>& communicators() {
  static auto* const all = new cuda::Handles<Communicator>;
  return *all;
}

const std::shared_ptr<Communicator>& communicator_at(const void* handle) {
  expect(communicators().contains(handle), "that is no communicator, or it has been destroyed");
  return communicators().share(handle);
}

const std::string& last_refusal() { return refusal_text(); }

Result call(const char* name, const std::function<void(cuda::Context&)>& body) {
  Result result = kSuccess;
  const auto run = [&](cuda::Context& context) {
    try {
      body(context);
      if (group().depth != 0) return;
      Group ended = std::exchange(group(), {});
      result = ended.result;
      if (result == kSuccess) finish(context, std::move(ended));
    } catch (const Refusal& refusal) {
      result = refusal.result;
      refusal_text() = fmt::format("{}: {}", name, refusal.cause);
      context.session().say_once("warning: " + refusal_text());
    }
  };
  if (const cudaError_t code = cuda::with_context(run, cuda::kThisApi); code != cudaSuccess) {
    result = code == cudaErrorLaunchTimeout ? kRemoteError : kUnhandledCudaError;
    refusal_text() = fmt::format("{}: {}", name, cuda::error_meaning(code));
  }
  if (result != kSuccess && group().depth == 0) group() = {};
  if (result != kSuccess && group().depth != 0) group().result = result;
  return result;
}

}  // namespace warpsim::nccl
