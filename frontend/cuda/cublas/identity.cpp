#include "frontend/cuda/cublas/identity.h"

#include "frontend/cuda/cublas/call.h"

namespace warpsim::cublas {

int version() { return cuda::kThisApi == cuda::Api::runtime_12 ? 120901 : 130100; }

int runtime_version() { return cuda::kThisApi == cuda::Api::runtime_12 ? 12090 : 13000; }

cublasStatus_t get_property(libraryPropertyType type, int* value) {
  return without_device([&] {
    cuda::require(is_within(type, PATCH_LEVEL));
    at(value) = version() / (type == MAJOR_VERSION ? 10000 : type == MINOR_VERSION ? 100 : 1) % 100;
  });
}

StatusWords words_for(cublasStatus_t status) {
  switch (status) {
    case CUBLAS_STATUS_SUCCESS: return {"CUBLAS_STATUS_SUCCESS", "success"};
    case CUBLAS_STATUS_NOT_INITIALIZED: return {"CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized"};
    case CUBLAS_STATUS_ALLOC_FAILED: return {"CUBLAS_STATUS_ALLOC_FAILED", "memory could not be allocated"};
    case CUBLAS_STATUS_INVALID_VALUE: return {"CUBLAS_STATUS_INVALID_VALUE", "an argument is not valid"};
    case CUBLAS_STATUS_ARCH_MISMATCH: return {"CUBLAS_STATUS_ARCH_MISMATCH", "the GPU lacks a feature that is needed"};
    case CUBLAS_STATUS_MAPPING_ERROR: return {"CUBLAS_STATUS_MAPPING_ERROR", "the GPU's memory could not be reached"};
    case CUBLAS_STATUS_EXECUTION_FAILED: return {"CUBLAS_STATUS_EXECUTION_FAILED", "a kernel could not be run"};
    case CUBLAS_STATUS_INTERNAL_ERROR: return {"CUBLAS_STATUS_INTERNAL_ERROR", "the library failed within itself"};
    case CUBLAS_STATUS_NOT_SUPPORTED: return {"CUBLAS_STATUS_NOT_SUPPORTED", "the request is not supported"};
    case CUBLAS_STATUS_LICENSE_ERROR: return {"CUBLAS_STATUS_LICENSE_ERROR", "a licence is needed"};
  }
  return {"<unknown>", "<unknown>"};
}

}  // namespace warpsim::cublas
