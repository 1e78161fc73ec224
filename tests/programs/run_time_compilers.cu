// flags: -lcuda -lnvrtc -lnvJitLink
// Cubins that NVRTC and nvJitLink make are run, whatever they were made from.
#include <cuda.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <string>
#include <vector>

#include "check.h"

const char* const kWhole = R"(extern "C" __global__ void add(int* to, int amount) { *to += 2 * amount + 1; })";
const char* const kCaller = R"(extern __device__ int twice(int); extern __device__ int one;
    extern "C" __global__ void add(int* to, int amount) { *to += twice(amount) + one; })";
const char* const kCallee = "__device__ int one = 1; __device__ int twice(int x) { return 2 * x; }";

struct Code {
  nvJitLinkInputType type;
  std::string bytes;
};

Code compile(const char* source, nvJitLinkInputType type, std::vector<const char*> options) {
  const bool is_ptx = type == NVJITLINK_INPUT_PTX, is_cubin = type == NVJITLINK_INPUT_CUBIN;
  nvrtcProgram program;
  size_t bytes = 0;
  CUDA(nvrtcCreateProgram(&program, source, "unit.cu", 0, nullptr, nullptr));
  CUDA(nvrtcCompileProgram(program, options.size(), options.data()));
  CUDA(nvrtcGetProgramLogSize(program, &bytes));
  CHECK(bytes == 1);
  CUDA((is_ptx ? nvrtcGetPTXSize : is_cubin ? nvrtcGetCUBINSize : nvrtcGetLTOIRSize)(program, &bytes));
  Code code{type, std::string(bytes, '\0')};
  CUDA((is_ptx ? nvrtcGetPTX : is_cubin ? nvrtcGetCUBIN : nvrtcGetLTOIR)(program, code.bytes.data()));
  CUDA(nvrtcDestroyProgram(&program));
  return code;
}

std::string link(const std::vector<Code>& inputs, std::vector<const char*> options) {
  nvJitLinkHandle linker;
  size_t bytes = 0;
  CUDA(nvJitLinkCreate(&linker, options.size(), options.data()));
  for (const Code& input : inputs) CUDA(nvJitLinkAddData(linker, input.type, input.bytes.data(), input.bytes.size(), "unit"));
  CUDA(nvJitLinkComplete(linker));
  CUDA(nvJitLinkGetLinkedCubinSize(linker, &bytes));
  std::string cubin(bytes, '\0');
  CUDA(nvJitLinkGetLinkedCubin(linker, cubin.data()));
  CUDA(nvJitLinkDestroy(&linker));
  return cubin;
}

int result_of(const void* image) {
  int *sum, amount = 20, got = 0;
  CUDA(cudaMalloc(&sum, 4));
  CUDA(cudaMemset(sum, 0, 4));
  CUmodule module;
  CUfunction add;
  CUDA(cuModuleLoadData(&module, image));
  CUDA(cuModuleGetFunction(&add, module, "add"));
  void* arguments[] = {&sum, &amount};
  CUDA(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  CUDA(cudaMemcpy(&got, sum, 4, cudaMemcpyDeviceToHost));
  return got;
}

int main() {
  const char* const arch = "-arch=sm_90";
  for (const auto& options : std::vector<std::vector<const char*>>{
           {arch}, {"--gpu-architecture=sm_90a"}, {"-arch", "sm_90"}, {arch, "-lineinfo"}, {arch, "-G"}}) {
    CHECK(result_of(compile(kWhole, NVJITLINK_INPUT_CUBIN, options).bytes.data()) == 41);
  }
  // A program that asks only for PTX gets what it would get anywhere.
  CHECK(compile(kWhole, NVJITLINK_INPUT_PTX, {"-arch=compute_90"}).bytes.find(".loc") == std::string::npos);

  const auto in_every_form = [&](const char* source) {
    return std::vector{compile(source, NVJITLINK_INPUT_PTX, {"-arch=compute_90", "-rdc=true"}),
                       compile(source, NVJITLINK_INPUT_CUBIN, {arch, "-rdc=true"}),
                       compile(source, NVJITLINK_INPUT_LTOIR, {"-arch=compute_90", "-dlto"})};
  };
  const std::vector<Code> callers = in_every_form(kCaller), callees = in_every_form(kCallee);
  for (const Code& caller : callers) {
    for (const Code& callee : callees) {
      std::vector options{arch};
      if (caller.type == NVJITLINK_INPUT_LTOIR || callee.type == NVJITLINK_INPUT_LTOIR) options.push_back("-lto");
      CHECK(result_of(link({caller, callee}, options).data()) == 41);
    }
  }

  CUlinkState linker;
  void* image = nullptr;
  CUDA(cuLinkCreate(0, nullptr, nullptr, &linker));
  for (Code unit : {callers[1], callees[1]})
    CUDA(cuLinkAddData(linker, CU_JIT_INPUT_CUBIN, unit.bytes.data(), unit.bytes.size(), "unit", 0, nullptr, nullptr));
  CUDA(cuLinkComplete(linker, &image, nullptr));
  CHECK(result_of(image) == 41);
  std::puts("PASS");
}
