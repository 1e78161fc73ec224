// Loaded in front of cuBLAS. Many programs set up a handle and never compute with it, so that much is let through.
// Every other call is a generated stub that ends in refuse_cublas.
#include <fmt/core.h>

#include "frontend/cuda/context.h"

namespace warpsim::cuda {
namespace {

constexpr int kSuccess = 0;  // cublasStatus_t
constexpr int kNotInitialised = 1;
constexpr int kNotSupported = 15;

int create(void** handle) {
  static char stand_in;
  if (handle == nullptr) return kNotInitialised;
  *handle = &stand_in;
  return kSuccess;
}

int accept(const void* handle) { return handle != nullptr ? kSuccess : kNotInitialised; }

}  // namespace

int refuse_cublas(const char* call) {
  with_context([call](Context& context) {
    context.session().say_once(closed_library_message(fmt::format("cuBLAS ({})", call)));
    context.session().note_bad_input();
  });
  return kNotSupported;
}

// What a setting is set to matters only to calls that are refused.
extern "C" {
int cublasCreate_v2(void** handle) { return create(handle); }
int cublasLtCreate(void** handle) { return create(handle); }
int cublasDestroy_v2(void* handle) { return accept(handle); }
int cublasLtDestroy(void* handle) { return accept(handle); }
int cublasSetMathMode(void* handle, int /*mode*/) { return accept(handle); }
int cublasSetAtomicsMode(void* handle, int /*mode*/) { return accept(handle); }
int cublasSetPointerMode_v2(void* handle, int /*mode*/) { return accept(handle); }
int cublasSetStream_v2(void* handle, void* /*stream*/) { return accept(handle); }
int cublasSetWorkspace_v2(void* handle, void* /*workspace*/, size_t /*bytes*/) { return accept(handle); }
}

}  // namespace warpsim::cuda
