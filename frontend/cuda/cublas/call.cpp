#include "frontend/cuda/cublas/call.h"

#include <fmt/core.h>

#include "frontend/cuda/stand_ins.h"
#include "frontend/stand_ins/vector_pass.h"

namespace warpsim::cublas {
namespace {

cublasStatus_t status_of(cudaError_t code) {
  switch (code) {
    case cudaSuccess: return CUBLAS_STATUS_SUCCESS;
    case cudaErrorInvalidValue: return CUBLAS_STATUS_INVALID_VALUE;
    case cudaErrorNotSupported: return CUBLAS_STATUS_NOT_SUPPORTED;
    case cudaErrorMemoryAllocation: return CUBLAS_STATUS_ALLOC_FAILED;
    case cudaErrorMapBufferObjectFailed: return CUBLAS_STATUS_MAPPING_ERROR;
    case cudaErrorStreamCaptureUnsupported: return CUBLAS_STATUS_INTERNAL_ERROR;
    case cudaErrorInitializationError:
    case cudaErrorNoDevice: return CUBLAS_STATUS_NOT_INITIALIZED;
    default: return CUBLAS_STATUS_EXECUTION_FAILED;
  }
}

// The headers add "_v2" to many names.
std::string written_name(std::string name) {
  if (const size_t suffix = name.find("_v2"); suffix != std::string::npos) name.erase(suffix, 3);
  return name;
}

// Approximation: where pointers lead is not known until the launch runs, so such a batch is timed as a packed one.
Product::Matrix timed_matrix(const Matrix& matrix, u64 batch) {
  const u64 leading = std::max<u64>(matrix.tiling == Tiling::none ? std::abs(matrix.leading) : 0, matrix.stored_rows());
  Product::Matrix timed{matrix.address, matrix.type.bytes(), leading, static_cast<u64>(std::abs(matrix.batch_stride)),
                        matrix.is_transposed};
  if (matrix.batch_stride < 0) timed.address += (batch - 1) * matrix.batch_stride * matrix.element_bytes();
  if (matrix.is_pointer_array) {
    timed.address -= timed.address % 256;
    timed.batch_stride = leading * matrix.stored_columns();
  }
  return timed;
}

Product timed_product(const Multiplication& product) {
  Matrix a = product.a, b = product.b, d = product.d;
  // The kernels write columns, so a row-major D is timed as its transpose, and a spaced vector as a packed one.
  if (d.is_transposed && d.columns > 1) {
    a = product.b.transposed();
    b = product.a.transposed();
    d = d.transposed();
  } else if (d.is_transposed) {
    d.is_transposed = false;
    d.leading = static_cast<s64>(d.rows);
  }
  const Epilogue& epilogue = product.epilogue;
  const bool has_gelu = epilogue.activation == Activation::gelu || epilogue.activation == Activation::gelu_gradient;
  return {.math = product.math,
          .is_complex = d.type.is_complex,
          .m = d.rows,
          .n = d.columns,
          .k = product.alpha.is_known_zero() ? 0 : a.columns,
          .batch = product.batch,
          .a = timed_matrix(a, product.batch),
          .b = timed_matrix(b, product.batch),
          .d = timed_matrix(d, product.batch),
          .reads_c = !product.beta.is_known_zero(),
          .adds_bias = epilogue.bias.has_value(),
          .has_gelu = has_gelu,
          .has_auxiliary = has_gelu && epilogue.auxiliary};
}

}  // namespace

void Call::expect(bool holds, std::string_view must) const {
  if (holds) return;
  context.session().say_once(fmt::format("note: {} returns CUBLAS_STATUS_INVALID_VALUE: {}", name, must));
  throw cuda::Failure{cudaErrorInvalidValue};
}

void Call::expect_at_least(s64 value, s64 least, const char* argument) const {
  if (value < least) expect(false, fmt::format("{} is {}, and must be at least {}", argument, value, least));
}

u8* Call::on_host(const void* pointer, const char* argument) const {
  if (pointer == nullptr) expect(false, fmt::format("{} must not be null", argument));
  const Region* region = context.driver().memory().find(address_of(pointer));
  if (region != nullptr && region->kind != RegionKind::pinned && region->kind != RegionKind::managed) {
    expect(false, fmt::format("{} points to device memory, but the pointer mode is the host's", argument));
  }
  return static_cast<u8*>(const_cast<void*>(pointer));
}

Scalar Call::host_scalar(const void* pointer, ElementType type, const char* argument) const {
  return {decode(type, on_host(pointer, argument))};
}

Scalar Call::scalar(const void* pointer, ElementType type, const char* argument) const {
  if (!scalars_are_on_device() || pointer == nullptr) return host_scalar(pointer, type, argument);
  return {.address = address_of(pointer), .type = type};
}

void Call::launch(std::span<const KernelPlan> plans, Compute compute) const {
  if (plans.empty()) return;
  cuda::launch_stand_ins(context, settings.stream, name, plans,
                         [call = name, compute = std::move(compute)](const AddressSpace& space, Workers& workers) {
                           compute(Memory(space, call), workers);
                         });
}

std::vector<KernelPlan> Call::plan(const Multiplication& product) const {
  if (product.d.rows == 0 || product.d.columns == 0 || product.batch == 0) return {};
  return plan_product(timed_product(product), context.config());
}

void Call::launch(const Multiplication& product) const {
  launch(plan(product), [product](const Memory& memory, Workers& workers) { multiply(product, memory, workers); });
}

// Approximation: each matrix is timed as one packed vector, though it may be transposed on the way.
void Call::launch(const Combination& sum) const {
  VectorPass pass{.length = sum.c.rows * sum.c.columns * sum.batch};
  if (pass.length == 0) return;
  if (!sum.alpha.is_known_zero()) pass.inputs.push_back({sum.a.address, sum.a.type.bytes()});
  if (!sum.beta.is_known_zero()) pass.inputs.push_back({sum.b.address, sum.b.type.bytes()});
  pass.outputs.push_back({sum.c.address, sum.c.type.bytes()});
  launch(plan_vector_pass(pass, context.config()), [sum](const Memory& memory, Workers&) { combine(sum, memory); });
}

// Never destroyed, since a program's own destructors still make calls.
cuda::Handles<Settings>& handles() {
  static auto* const all = new cuda::Handles<Settings>;
  return *all;
}

cublasStatus_t with_handle(const char* name, cublasHandle_t handle, const Body& body) {
  return without_handle(name, [&](const Call& call) {
    cuda::require(handles().contains(handle), cudaErrorInitializationError);
    // Another thread may destroy the handle while this call waits.
    const std::shared_ptr<Settings> settings = handles().share(handle);
    body({call.context, call.name, *settings});
  });
}

cublasStatus_t without_handle(const char* name, const Body& body) {
  Settings settings;
  return status_of(cuda::with_context([&](cuda::Context& context) { body({context, written_name(name), settings}); },
                                      cuda::kThisApi));
}

cublasStatus_t without_device(const std::function<void()>& body) {
  try {
    body();
    return CUBLAS_STATUS_SUCCESS;
  } catch (const cuda::Failure& failure) {
    return status_of(failure.code);
  }
}

cublasStatus_t& legacy_status() {
  thread_local cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
  return status;
}

}  // namespace warpsim::cublas

namespace warpsim::cuda {

// Where the generated stubs end.
int refuse_cublas(const char* name) {
  return cublas::legacy_status() =
             cublas::without_handle(name, [](const cublas::Call& call) { throw Unsupported{call.name}; });
}

}  // namespace warpsim::cuda
