// flags: -lcuda -Wno-deprecated-declarations
// The old calls that PyCUDA makes: a launch set up step by step, and counted references to a context.
#include <cuda.h>

#include "check.h"

const char kPtx[] = R"(.version 7.8
.target sm_80
.address_size 64
.visible .entry count(.param .u64 to, .param .u32 amount)
{
  .reg .b32 %amount, %shared;
  .reg .b64 %to;
  ld.param.u64 %to, [to];
  ld.param.u32 %amount, [amount];
  mov.u32 %shared, %dynamic_smem_size;
  add.u32 %amount, %amount, %shared;
  red.add.u32 [%to], %amount;
})";

int main() {
  CUcontext context, attached;
  CUDA(cuInit(0));
#if CUDA_VERSION >= 13000
  CUDA(cuCtxCreate(&context, nullptr, 0, 0));
#else
  CUDA(cuCtxCreate(&context, 0, 0));
#endif
  CUDA(cuCtxAttach(&attached, 0));
  CHECK(attached == context);
  CUDA(cuCtxDetach(attached));

  CUmodule module;
  CUfunction count;
  CUdeviceptr sum;
  unsigned got = 0;
  CUDA(cuModuleLoadData(&module, kPtx));
  CUDA(cuModuleGetFunction(&count, module, "count"));
  CUDA(cuMemAlloc(&sum, 4));
  CUDA(cuMemsetD32(sum, 0, 1));
  CUDA(cuFuncSetBlockShape(count, 5, 2, 3));
  CUDA(cuFuncSetSharedSize(count, 16));
  CUDA(cuParamSetv(count, 0, &sum, 8));
  CUDA(cuParamSeti(count, 8, 1));
  CUDA(cuParamSetSize(count, 12));
  CHECK(cuParamSeti(count, -4, 1) == CUDA_ERROR_INVALID_VALUE);
  CUDA(cuLaunchGrid(count, 2, 3));
  CUDA(cuLaunch(count));
  CUDA(cuMemcpyDtoH(&got, sum, 4));
  CHECK(got == 7 * 30 * 17);

  CUDA(cuCtxDetach(context));
  CUDA(cuCtxGetCurrent(&attached));
  CHECK(attached == nullptr);
  std::puts("PASS");
}
