// What every entry point is made of. A call fails as the runtime's do, and its code is then turned into a status.
#pragma once

#include <cublasLt.h>

#include <functional>
#include <span>

#include "frontend/cuda/context.h"
#include "frontend/cuda/cublas/values/multiplication.h"
#include "frontend/cuda/cublas/values/vectors.h"

namespace warpsim::cublas {

using cuda::address_of;
using cuda::at;
using cuda::is_within;

// cublasCreate's. Only what has an effect is read by other calls; the rest is kept for the program to ask for.
struct Settings {
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomics_mode = CUBLAS_ATOMICS_NOT_ALLOWED;
  int xt_block_side = 1024;
  int sm_count_target = 0;
  int emulation_strategy = 0;
  int emulation_special_values = 0xffff;
  int emulation_mantissa_control = 0;
  int emulation_most_mantissa_bits = 0;
  int emulation_mantissa_offset = 0;
  int* emulation_mantissa_bits = nullptr;
};

using Compute = std::function<void(const Memory&, Workers&)>;

struct Call {
  cuda::Context& context;
  std::string name;  // as the program wrote it
  Settings& settings;

  // These give CUBLAS_STATUS_INVALID_VALUE, and tell the user what `must` have held.
  void expect(bool holds, std::string_view must) const;
  void expect_at_least(s64 value, s64 least, const char* argument) const;
  // For what cuBLAS itself cannot do: CUBLAS_STATUS_NOT_SUPPORTED. What only warpsim cannot is cuda::Unsupported.
  static void needs(bool is_supported) { cuda::require(is_supported, cudaErrorNotSupported); }

  bool scalars_are_on_device() const { return settings.pointer_mode == CUBLAS_POINTER_MODE_DEVICE; }
  // Checks that the host can use the pointer.
  u8* on_host(const void* pointer, const char* argument) const;
  Scalar host_scalar(const void* pointer, ElementType type, const char* argument) const;
  // By the pointer mode.
  Scalar scalar(const void* pointer, ElementType type, const char* argument) const;

  // None, if D is empty.
  std::vector<KernelPlan> plan(const Multiplication& product) const;
  void launch(std::span<const KernelPlan> plans, Compute compute) const;
  void launch(const Multiplication& product) const;
  void launch(const Combination& sum) const;
};

using Body = std::function<void(const Call&)>;
cublasStatus_t with_handle(const char* name, cublasHandle_t handle, const Body& body);
// The call has default settings, which it may change.
cublasStatus_t without_handle(const char* name, const Body& body);
// For a call that works with no GPU.
cublasStatus_t without_device(const std::function<void()>& body);

cuda::Handles<Settings>& handles();

// What cublasGetError gives: the status of the thread's last call, if that was to the legacy API.
cublasStatus_t& legacy_status();

}  // namespace warpsim::cublas

// Most calls come in two widths. `define` is given the name's suffix and the type of its integers.
#define WARPSIM_IN_BOTH_WIDTHS(define, ...) \
  define(, int __VA_OPT__(, ) __VA_ARGS__) define(_64, int64_t __VA_OPT__(, ) __VA_ARGS__)
