// Shared by the benchmark programs: error check, CPU clock, input generator.
#pragma once
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <vector>

#define CHECK(call)                                                          \
  do {                                                                       \
    cudaError_t err_ = (call);                                               \
    if (err_ != cudaSuccess) {                                               \
      std::printf("RESULT ERROR %s: %s\n", #call, cudaGetErrorString(err_)); \
      std::exit(2);                                                          \
    }                                                                        \
  } while (0)

// CPU seconds (user + system) of all threads of this process.
inline double cpu_seconds() {
  timespec t;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &t);
  return t.tv_sec + 1e-9 * t.tv_nsec;
}

inline int arg(int argc, char** argv, int i, int fallback) {
  int v = argc > i ? std::atoi(argv[i]) : fallback;
  if (v <= 0) {
    std::printf("RESULT ERROR argument %d must be a positive integer\n", i);
    std::exit(2);
  }
  return v;
}

// Small integers, so that every float sum is exact in any order.
inline float small_value(uint32_t i) { return float((i * 2654435761u) >> 29); }

inline int report(const char* name, long wrong, double kernel_cpu_s) {
  std::printf("RESULT %s %s wrong=%ld kernel_cpu_s=%.6f\n", name, wrong ? "FAIL" : "PASS", wrong, kernel_cpu_s);
  return wrong != 0;
}
