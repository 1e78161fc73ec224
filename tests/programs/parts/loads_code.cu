// Runs the kernel `add` of a cubin, an object file or a static library (loads_code FILE), or of source that NVRTC
// compiles (loads_code).
#include <cuda.h>
#include <nvrtc.h>

#include <string>

#include "../check.h"

std::string compile_at_run_time() {
  nvrtcProgram program;
  size_t bytes = 0;
  const char* source = R"(extern "C" __global__ void add(int* to, int amount) { *to += amount; })";
  CUDA(nvrtcCreateProgram(&program, source, "add.cu", 0, nullptr, nullptr));
  CUDA(nvrtcCompileProgram(program, 0, nullptr));
  CUDA(nvrtcGetPTXSize(program, &bytes));
  std::string ptx(bytes, '\0');
  CUDA(nvrtcGetPTX(program, ptx.data()));
  return ptx;
}

CUresult load(CUmodule* module, const std::string& path) {
  if (path.find(".cubin") != std::string::npos) return cuModuleLoad(module, path.c_str());
  CUlinkState linker;
  void* image = nullptr;
  const CUjitInputType type = path.back() == 'a' ? CU_JIT_INPUT_LIBRARY : CU_JIT_INPUT_OBJECT;
  CUDA(cuLinkCreate(0, nullptr, nullptr, &linker));
  CUDA(cuLinkAddFile(linker, type, path.c_str(), 0, nullptr, nullptr));
  CUDA(cuLinkComplete(linker, &image, nullptr));
  return cuModuleLoadData(module, image);
}

int main(int argc, char** argv) {
  int *sum, amount = 5, got = 0;
  CUDA(cudaMalloc(&sum, 4));
  CUDA(cudaMemset(sum, 0, 4));
  CUmodule module;
  CUfunction add;
  CUDA(argc > 1 ? load(&module, argv[1]) : cuModuleLoadData(&module, compile_at_run_time().c_str()));
  CUDA(cuModuleGetFunction(&add, module, "add"));
  void* arguments[] = {&sum, &amount};
  CUDA(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  CUDA(cudaMemcpy(&got, sum, 4, cudaMemcpyDeviceToHost));
  CHECK(got == 5);
  std::puts("PASS");
}
