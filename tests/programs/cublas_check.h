// What the tests of cuBLAS share: device arrays of any type, seen from the host as complex doubles.
#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <vector>

#include "expect.h"

using Number = std::complex<double>;
using Numbers = std::vector<Number>;

#define BLAS(...)                                                                                       \
  do {                                                                                                  \
    const cublasStatus_t status_ = (__VA_ARGS__);                                                       \
    EXPECT(status_ == CUBLAS_STATUS_SUCCESS, "%s gave %s", #__VA_ARGS__, cublasGetStatusName(status_)); \
  } while (0)

inline bool is_complex(cudaDataType type) { return type == CUDA_C_32F || type == CUDA_C_64F || type == CUDA_C_8I; }

// Calls `use` with a value of the type of one part.
template <class Use>
void with_part(cudaDataType type, Use use) {
  switch (type) {
    case CUDA_R_64F:
    case CUDA_C_64F: return use(double());
    case CUDA_R_16F: return use(__half());
    case CUDA_R_16BF: return use(__nv_bfloat16());
    case CUDA_R_8F_E4M3: return use(__nv_fp8_e4m3());
    case CUDA_R_8F_E5M2: return use(__nv_fp8_e5m2());
    case CUDA_R_8I:
    case CUDA_C_8I: return use(int8_t());
    case CUDA_R_32I: return use(int());
    default: return use(float());
  }
}

inline std::vector<char> encode(cudaDataType type, const Numbers& values) {
  std::vector<char> bytes;
  with_part(type, [&](auto part) {
    for (const Number& value : values) {
      for (int i = 0; i <= is_complex(type); ++i) {
        part = static_cast<decltype(part)>(i == 0 ? value.real() : value.imag());
        bytes.insert(bytes.end(), reinterpret_cast<char*>(&part), reinterpret_cast<char*>(&part + 1));
      }
    }
  });
  return bytes;
}

inline Numbers decode(cudaDataType type, const std::vector<char>& bytes) {
  Numbers values;
  with_part(type, [&](auto part) {
    const auto* parts = reinterpret_cast<const decltype(part)*>(bytes.data());
    const auto at = [&](size_t i) {
      if constexpr (std::is_class_v<decltype(part)>) {
        return double(float(parts[i]));
      } else {
        return double(parts[i]);
      }
    };
    for (size_t i = 0; i < bytes.size() / sizeof part; i += 1 + is_complex(type)) {
      values.emplace_back(at(i), is_complex(type) ? at(i + 1) : 0);
    }
  });
  return values;
}

// Whole numbers from -3 to 3, which every type holds, and whose sums of products are exact in any order.
inline Numbers small_numbers(cudaDataType type, size_t count) {
  static unsigned state = 1;
  const auto next = [] { return int((state = state * 1664525 + 1013904223) >> 16) % 7 - 3; };
  Numbers values(count);
  for (Number& value : values) value = {double(next()), is_complex(type) ? double(next()) : 0};
  return values;
}

// Its memory is never freed. `host` starts as a copy, which a test then makes into what it expects.
struct Array {
  cudaDataType type;
  Numbers host;
  char* data = nullptr;
  size_t element_bytes;

  Array(cudaDataType type, size_t count) : Array(small_numbers(type, count), type) {}
  Array(Numbers values, cudaDataType type) : type(type), host(values), element_bytes(encode(type, {0}).size()) {
    CUDA(cudaMalloc(&data, host.size() * element_bytes));
    upload();
  }
  void upload() {
    CUDA(cudaMemcpy(data, encode(type, host).data(), host.size() * element_bytes, cudaMemcpyHostToDevice));
  }
  template <class T>
  operator T*() const {
    return reinterpret_cast<T*>(data);
  }

  Numbers download() const {
    std::vector<char> bytes(host.size() * element_bytes);
    CUDA(cudaMemcpy(bytes.data(), data, bytes.size(), cudaMemcpyDeviceToHost));
    return decode(type, bytes);
  }

  // Each element must be `host`'s, rounded to the type, or within `tolerance` times 1 + its size.
  void check(const char* what, double tolerance = 0) const {
    const Numbers got = download(), want = decode(type, encode(type, host));
    for (size_t i = 0; i < got.size(); ++i) {
      if (std::abs(got[i] - want[i]) <= tolerance * (1 + std::abs(want[i]))) continue;
      EXPECT(false, "%s, type %d: [%zu] is (%g, %g), not (%g, %g)", what, type, i, got[i].real(), got[i].imag(),
             want[i].real(), want[i].imag());
      return;
    }
  }
};

// A device array of pointers to pieces of an array.
inline char** pointers_into(const Array& array, size_t stride, int count) {
  std::vector<char*> host;
  for (int i = 0; i < count; ++i) host.push_back(array.data + i * stride * array.element_bytes);
  char** device;
  CUDA(cudaMalloc(&device, count * sizeof *device));
  CUDA(cudaMemcpy(device, host.data(), count * sizeof *device, cudaMemcpyHostToDevice));
  return device;
}

// Element (i, j) of op(X), where X is column-major.
inline Number element(const Number* x, int leading, cublasOperation_t op, int i, int j) {
  return op == CUBLAS_OP_N   ? x[i + j * leading]
         : op == CUBLAS_OP_T ? x[j + i * leading]
                             : std::conj(x[j + i * leading]);
}
