// Copies of vectors and matrices between the host and the device.
#include "frontend/cuda/transfers.h"

#include "frontend/cuda/cublas/call.h"

using namespace warpsim;
using namespace warpsim::cublas;

namespace {

struct Place {
  const void* pointer;
  s64 leading;
};

cublasStatus_t transfer(const char* name, cudaMemcpyKind kind, s64 rows, s64 columns, s64 element_bytes, Place from,
                        Place to, cuda::When when = {}) {
  return without_handle(name, [&](const Call& call) {
    call.expect(rows >= 0 && columns >= 0, "sizes must not be negative");
    call.expect(std::min({element_bytes, from.leading, to.leading}) > 0,
                "the element's size, increments and leading dimensions must be positive");
    if (rows == 0 || columns == 0) return;
    const auto side = [&](Place place) {
      return Pitched{address_of(place.pointer), static_cast<u64>(place.leading) * element_bytes};
    };
    Copy copy{side(to), side(from), {static_cast<u64>(rows) * element_bytes, static_cast<u64>(columns)}};
    if (from.leading == rows && to.leading == rows)
      copy = {{copy.to.address}, {copy.from.address}, {copy.extent.bytes()}};
    try {
      cuda::run_copy(call.context, cuda::copy_operation(call.context, copy, kind), when);
    } catch (const cuda::Failure&) {
      throw cuda::Failure{cudaErrorMapBufferObjectFailed};
    } catch (const DriverError&) {
      throw cuda::Failure{cudaErrorMapBufferObjectFailed};
    }
  });
}

// A vector is a matrix of one row.
cublasStatus_t transfer_vector(const char* name, cudaMemcpyKind kind, s64 length, s64 element_bytes, Place from,
                               Place to, cuda::When when = {}) {
  return length < 0 ? CUBLAS_STATUS_MAPPING_ERROR : transfer(name, kind, 1, length, element_bytes, from, to, when);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPSIM_TRANSFERS(W, Int, Verb, kind)                                                                          \
  cublasStatus_t cublas##Verb##Vector##W(Int n, Int bytes, const void* x, Int incx, void* y, Int incy) {               \
    return transfer_vector(__func__, kind, n, bytes, {x, incx}, {y, incy});                                            \
  }                                                                                                                    \
  cublasStatus_t cublas##Verb##VectorAsync##W(Int n, Int bytes, const void* x, Int incx, void* y, Int incy,            \
                                              cudaStream_t stream) {                                                   \
    return transfer_vector(__func__, kind, n, bytes, {x, incx}, {y, incy}, stream);                                    \
  }                                                                                                                    \
  cublasStatus_t cublas##Verb##Matrix##W(Int rows, Int columns, Int bytes, const void* a, Int lda, void* b, Int ldb) { \
    return transfer(__func__, kind, rows, columns, bytes, {a, lda}, {b, ldb});                                         \
  }                                                                                                                    \
  cublasStatus_t cublas##Verb##MatrixAsync##W(Int rows, Int columns, Int bytes, const void* a, Int lda, void* b,       \
                                              Int ldb, cudaStream_t stream) {                                          \
    return transfer(__func__, kind, rows, columns, bytes, {a, lda}, {b, ldb}, stream);                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_TRANSFERS, Set, cudaMemcpyHostToDevice)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_TRANSFERS, Get, cudaMemcpyDeviceToHost)
}
