// What NCCL's entry points are made of.
#pragma once

#include "frontend/cuda/nccl/request.h"

namespace warpsim::nccl {

// What a thread's calls have begun. It is finished when the outermost group ends, or at once outside any.
struct Group {
  u32 depth = 0;
  Result result = kSuccess;
  std::list<cuda::Wait> joins;
  std::vector<Request> requests;
  std::vector<std::shared_ptr<Communicator>> closing;
};
Group& group();

cuda::Handles<Communicator>& communicators();
const std::shared_ptr<Communicator>& communicator_at(const void* handle);

// Runs a call, and tells the user why if it is refused.
Result call(const char* name, const std::function<void(cuda::Context&)>& body);

const std::string& last_refusal();

template <class T>
T& argument(T* pointer) {
  expect(pointer != nullptr, "a pointer is null");
  return *pointer;
}

}  // namespace warpsim::nccl
