// The driver API is the runtime API under other names. Handles, flags, attributes and error codes mostly agree.
#pragma once

#include <cuda.h>

#include "frontend/cuda/api/entry.h"

namespace warpsim::cuda {

inline CUresult result(cudaError_t code) {
  switch (code) {
    case cudaErrorInvalidConfiguration:
    case cudaErrorInvalidPitchValue:
    case cudaErrorInvalidChannelDescriptor:
    case cudaErrorInvalidMemcpyDirection:
    case cudaErrorInvalidFilterSetting: return CUDA_ERROR_INVALID_VALUE;
    case cudaErrorInvalidDeviceFunction: return CUDA_ERROR_INVALID_HANDLE;
    default: return static_cast<CUresult>(code);
  }
}

template <class Body>
CUresult drive(Body body) {
  return result(with_context(body, Api::driver));
}

// Within `drive`, passes on the failure of a runtime call.
inline void check(cudaError_t code) { require(code == cudaSuccess, code); }

// The same object, as the other API spells its type.
template <class To, class From>
To as(From from) {
  return reinterpret_cast<To>(from);
}

inline cudaMemLocation location_of(const CUmemLocation& where) {
  return {static_cast<cudaMemLocationType>(where.type), where.id};
}

inline CUcontext handle_of(const DriverContext* context) { return as<CUcontext>(const_cast<DriverContext*>(context)); }

}  // namespace warpsim::cuda
