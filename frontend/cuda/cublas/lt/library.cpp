// cuBLASLt's handles, and what it says of itself.
#include <atomic>

#include "frontend/cuda/cublas/identity.h"
#include "frontend/cuda/cublas/lt/descriptors.h"

using namespace warpsim;
using namespace warpsim::cublas;

namespace {

// These are only kept.
std::atomic<size_t> heuristics_capacity = 8192;
std::atomic<unsigned> disabled_instructions = 0;

}  // namespace

extern "C" {

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  return without_handle(__func__, [&](const Call& call) {
    call.context.current();
    handles().add(handle);
  });
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  return with_handle(__func__, reinterpret_cast<cublasHandle_t>(handle),
                     [&](const Call&) { handles().remove(handle); });
}

size_t cublasLtGetVersion() { return version(); }
size_t cublasLtGetCudartVersion() { return runtime_version(); }
cublasStatus_t cublasLtGetProperty(libraryPropertyType type, int* value) { return get_property(type, value); }
const char* cublasLtGetStatusName(cublasStatus_t status) { return words_for(status).name; }
const char* cublasLtGetStatusString(cublasStatus_t status) { return words_for(status).meaning; }

cublasStatus_t cublasLtHeuristicsCacheGetCapacity(size_t* capacity) {
  return without_device([&] { at(capacity) = heuristics_capacity; });
}
cublasStatus_t cublasLtHeuristicsCacheSetCapacity(size_t capacity) {
  return without_device([&] { heuristics_capacity = capacity; });
}
unsigned cublasLtDisableCpuInstructionsSetMask(unsigned mask) { return disabled_instructions.exchange(mask); }

// Nothing is logged: the report lists the calls.
cublasStatus_t cublasLtLoggerSetCallback(cublasLtLoggerCallback_t /*callback*/) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasLtLoggerSetFile(FILE* /*file*/) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasLtLoggerOpenFile(const char* /*path*/) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasLtLoggerSetLevel(int /*level*/) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasLtLoggerSetMask(int /*mask*/) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasLtLoggerForceDisable() { return CUBLAS_STATUS_SUCCESS; }
}
