// flags: -lcuda
// Driver API: PTX text through cuModuleLoadData, a module global, a launch, and the errors for bad PTX and a missing
// name.
#include <cuda.h>

#include "check.h"

static const char kPtx[] = R"ptx(
.version 7.8
.target sm_80
.address_size 64

.visible .global .align 4 .s32 bias = 11;

.visible .entry scale_add(.param .u64 data, .param .u32 count, .param .s32 factor)
{
  .reg .pred %outside;
  .reg .b32 %r<8>;
  .reg .b64 %rd<3>;
  mov.u32 %r0, %ctaid.x;
  mov.u32 %r1, %ntid.x;
  mov.u32 %r2, %tid.x;
  mad.lo.u32 %r3, %r0, %r1, %r2;
  ld.param.u32 %r4, [count];
  setp.ge.u32 %outside, %r3, %r4;
  @%outside bra DONE;
  ld.param.u64 %rd0, [data];
  cvta.to.global.u64 %rd1, %rd0;
  mad.wide.u32 %rd2, %r3, 4, %rd1;
  ld.global.s32 %r5, [%rd2];
  ld.param.s32 %r6, [factor];
  ld.global.s32 %r7, [bias];
  mad.lo.s32 %r5, %r5, %r6, %r7;
  st.global.s32 [%rd2], %r5;
DONE:
  ret;
}
)ptx";

static const char kBroken[] =
    ".version 7.8\n.target sm_80\n.address_size 64\n.visible .entry k() { no_such_opcode; ret; }\n";

int main() {
  CUdevice device;
  CUcontext context;
  CUDA(cuInit(0));
  CUDA(cuDeviceGet(&device, 0));
  CUDA(cuDevicePrimaryCtxRetain(&context, device));
  CUDA(cuCtxSetCurrent(context));

  CUmodule module, broken;
  CUfunction kernel, missing;
  CHECK(cuModuleLoadData(&broken, kBroken) == CUDA_ERROR_INVALID_PTX);
  CUDA(cuModuleLoadData(&module, kPtx));
  CHECK(cuModuleGetFunction(&missing, module, "absent") == CUDA_ERROR_NOT_FOUND);
  CUDA(cuModuleGetFunction(&kernel, module, "scale_add"));

  CUdeviceptr data, bias;
  size_t bias_bytes = 0;
  CUDA(cuModuleGetGlobal(&bias, &bias_bytes, module, "bias"));
  CHECK(bias_bytes == 4);

  int h[128], factor = -3, new_bias = 500;
  unsigned count = 100;
  for (int i = 0; i < 128; ++i) h[i] = i;
  CUDA(cuMemAlloc(&data, sizeof h));
  CUDA(cuMemcpyHtoD(data, h, sizeof h));
  void* args[] = {&data, &count, &factor};
  CUDA(cuLaunchKernel(kernel, 2, 1, 1, 64, 1, 1, 0, nullptr, args, nullptr));
  CUDA(cuMemcpyHtoD(bias, &new_bias, sizeof new_bias));
  factor = 2;
  CUDA(cuLaunchKernel(kernel, 4, 1, 1, 32, 1, 1, 0, nullptr, args, nullptr));
  CUDA(cuCtxSynchronize());
  CUDA(cuMemcpyDtoH(h, data, sizeof h));
  for (int i = 0; i < 128; ++i) CHECK(h[i] == (i < 100 ? (i * -3 + 11) * 2 + 500 : i));

  CUDA(cuMemFree(data));
  CUDA(cuModuleUnload(module));
  CUDA(cuDevicePrimaryCtxRelease(device));
  std::printf("PASS\n");
  return 0;
}
