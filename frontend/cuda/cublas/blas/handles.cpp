// Handles and their settings, and what the library says of itself.
#include "frontend/cuda/cublas/call.h"
#include "frontend/cuda/cublas/identity.h"

using namespace warpsim;
using namespace warpsim::cublas;

namespace {

template <class Field, class Value>
cublasStatus_t set(const char* name, cublasHandle_t handle, Field Settings::* field, Value value,
                   bool is_valid = true) {
  return with_handle(name, handle, [&](const Call& call) {
    call.expect(is_valid, "the setting has no such value");
    call.settings.*field = value;
  });
}

template <class Field, class Value>
cublasStatus_t get(cublasHandle_t handle, Field Settings::* field, Value* value) {
  return with_handle("", handle, [&](const Call& call) { at(value) = static_cast<Value>(call.settings.*field); });
}

// A base mode, and any of the flags that allow emulation or forbid a reduction in the output's type.
bool is_math_mode(u32 mode) { return cuda::has_only(mode, 0x1f); }

cublasLogCallback log_callback = nullptr;

}  // namespace

extern "C" {

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  return without_handle(__func__, [&](const Call& call) {
    call.context.current();
    handles().add(handle);
  });
}

// As cuBLAS's manual says, it waits for the device.
cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  return with_handle(__func__, handle, [&](const Call& call) {
    handles().remove(handle);
    call.context.driver().synchronize_devices(1U << call.context.current_device());
  });
}

// The stand-ins have scratch memory of their own.
cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* /*workspace*/, size_t /*bytes*/) {
  return with_handle(__func__, handle, [](const Call&) {});
}

cublasStatus_t cublasSetSmCountTarget(cublasHandle_t handle, int count) {
  return with_handle(__func__, handle, [&](const Call& call) {
    call.expect(is_within(count, call.context.config().layout.sm_count()), "the GPU must have so many SMs");
    call.settings.sm_count_target = count;
  });
}
cublasStatus_t cublasGetSmCountTarget(cublasHandle_t handle, int* count) {
  return get(handle, &Settings::sm_count_target, count);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPSIM_SETTING(Name, Type, field, is_valid)                  \
  cublasStatus_t cublasSet##Name(cublasHandle_t handle, Type value) { \
    return set(__func__, handle, &Settings::field, value, is_valid);  \
  }                                                                   \
  cublasStatus_t cublasGet##Name(cublasHandle_t handle, Type* value) { return get(handle, &Settings::field, value); }
// NOLINTEND(bugprone-macro-parentheses)

WARPSIM_SETTING(Stream_v2, cudaStream_t, stream, true)
WARPSIM_SETTING(PointerMode_v2, cublasPointerMode_t, pointer_mode, is_within(value, CUBLAS_POINTER_MODE_DEVICE))
WARPSIM_SETTING(MathMode, cublasMath_t, math_mode, is_math_mode(value))
WARPSIM_SETTING(AtomicsMode, cublasAtomicsMode_t, atomics_mode, is_within(value, CUBLAS_ATOMICS_ALLOWED))
#if CUBLAS_VERSION >= 120900
WARPSIM_SETTING(EmulationStrategy, cublasEmulationStrategy_t, emulation_strategy,
                is_within(value, CUBLAS_EMULATION_STRATEGY_EAGER))
#endif
#if CUBLAS_VERSION >= 130100
WARPSIM_SETTING(EmulationSpecialValuesSupport, cudaEmulationSpecialValuesSupport, emulation_special_values, true)
WARPSIM_SETTING(FixedPointEmulationMantissaControl, cudaEmulationMantissaControl, emulation_mantissa_control, true)
WARPSIM_SETTING(FixedPointEmulationMaxMantissaBitCount, int, emulation_most_mantissa_bits, value >= 0)
WARPSIM_SETTING(FixedPointEmulationMantissaBitOffset, int, emulation_mantissa_offset, true)
WARPSIM_SETTING(FixedPointEmulationMantissaBitCountPointer, int*, emulation_mantissa_bits, true)
#endif

// It needs no handle.
cublasStatus_t cublasGetVersion_v2(cublasHandle_t /*handle*/, int* value) {
  return without_device([&] { at(value) = version(); });
}
cublasStatus_t cublasGetProperty(libraryPropertyType type, int* value) { return get_property(type, value); }
size_t cublasGetCudartVersion() { return runtime_version(); }
const char* cublasGetStatusName(cublasStatus_t status) { return words_for(status).name; }
const char* cublasGetStatusString(cublasStatus_t status) { return words_for(status).meaning; }

// Nothing is logged: the report lists the calls.
cublasStatus_t cublasLoggerConfigure(int /*is_on*/, int /*to_stdout*/, int /*to_stderr*/, const char* /*file*/) {
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetLoggerCallback(cublasLogCallback callback) {
  return without_device([&] { log_callback = callback; });
}
cublasStatus_t cublasGetLoggerCallback(cublasLogCallback* callback) {
  return without_device([&] { at(callback) = log_callback; });
}

void cublasXerbla(const char* routine, int parameter) {
  std::fprintf(stderr, "%s: parameter %d has an illegal value\n", routine, parameter);
}
}
