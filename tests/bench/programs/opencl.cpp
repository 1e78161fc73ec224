// The same four kernels in OpenCL, for a compiler of kernels such as PoCL to be measured beside the simulator.
// Prints the CPU time of each from launch to finish, once it has been compiled, into a fresh buffer.
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

#include "common.h"

namespace {

const char* source = R"(
kernel void vecadd(global const float* a, global const float* b, global float* c, int n) {
  int i = get_global_id(0);
  if (i < n) c[i] = a[i] + b[i];
}
kernel void sgemm(global const float* a, global const float* b, global float* c, int n) {
  local float ta[16][16], tb[16][16];
  int x = get_local_id(0), y = get_local_id(1), col = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int k0 = 0; k0 < n; k0 += 16) {
    ta[y][x] = a[row * n + k0 + x];
    tb[y][x] = b[(k0 + y) * n + col];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) sum += ta[y][k] * tb[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + col] = sum;
}
kernel void reduce(global const float* a, global const float* unused, global float* c, int n) {
  local float s[256];
  int t = get_local_id(0), i = get_global_id(0);
  s[t] = i < n ? a[i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int part = get_local_size(0) / 2; part > 0; part /= 2) {
    if (t < part) s[t] += s[t + part];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (t == 0) c[get_group_id(0)] = s[0];
}
kernel void collatz(global const float* unused, global const float* also_unused, global uint* c, int n) {
  uint steps = 0, i = get_global_id(0);
  for (ulong x = i + 1; x != 1; steps++) x = (x & 1) ? 3 * x + 1 : x / 2;
  if (i < n) c[i] = steps;
})";

constexpr int kCount = 1 << 20;

struct Job {
  const char* name;
  int n;
  std::vector<size_t> threads, block;
};

void check(cl_int status) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "OpenCL error %d\n", status);
  std::exit(2);
}

}  // namespace

int main() {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  check(clGetPlatformIDs(1, &platform, nullptr));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  check(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
  std::vector<float> values(kCount);
  for (int i = 0; i < kCount; i++) values[i] = small_value(i);
  const auto buffer = [&](float* from) {
    return clCreateBuffer(context, from != nullptr ? CL_MEM_COPY_HOST_PTR : 0, kCount * sizeof(float), from, nullptr);
  };
  for (const Job& job : {Job{"vecadd", kCount, {kCount}, {256}}, Job{"sgemm", 256, {256, 256}, {16, 16}},
                         Job{"reduce", kCount, {kCount}, {256}}, Job{"collatz", 32768, {32768}, {256}}}) {
    cl_kernel kernel = clCreateKernel(program, job.name, nullptr);
    double seconds = 0;
    for (int launch = 0; launch < 2; launch++) {
      for (int i = 0; i < 3; i++) {
        cl_mem memory = buffer(i < 2 ? values.data() : nullptr);
        check(clSetKernelArg(kernel, i, sizeof(cl_mem), &memory));
      }
      check(clSetKernelArg(kernel, 3, sizeof job.n, &job.n));
      const double start = cpu_seconds();
      check(clEnqueueNDRangeKernel(queue, kernel, job.block.size(), nullptr, job.threads.data(), job.block.data(), 0,
                                   nullptr, nullptr));
      check(clFinish(queue));
      seconds = cpu_seconds() - start;
    }
    std::printf("%-8s %.3f ms\n", job.name, seconds * 1e3);
  }
}
