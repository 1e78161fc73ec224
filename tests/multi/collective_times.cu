// collective_times COLLECTIVE BYTES...: the mean time in microseconds of five calls back to back, over every device.
// Sizes are those of nccl-tests: the larger of a rank's two buffers.
#include <string>
#include <vector>

#include "nccl_calls.h"

int main(int argc, char** argv) {
  constexpr int kCalls = 5;
  const std::string collective = argv[1];
  int n = 0;
  MUST(cudaGetDeviceCount(&n));
  std::vector<ncclComm_t> ranks(n);
  std::vector<cudaStream_t> streams(n);
  std::vector<float*> in(n), out(n);
  MUST(ncclCommInitAll(ranks.data(), n, nullptr));
  for (int d = n - 1; d >= 0; --d) MUST(cudaSetDevice(d) || cudaStreamCreate(&streams[d]));
  cudaEvent_t start, end;
  MUST(cudaEventCreate(&start) || cudaEventCreate(&end));
  for (int argument = 2; argument < argc; ++argument) {
    const size_t bytes = std::stoul(argv[argument]), count = bytes / sizeof(float);
    for (int d = 0; d < n; ++d) MUST(cudaSetDevice(d) || cudaMalloc(&in[d], bytes) || cudaMalloc(&out[d], bytes));
    const auto call = [&] {
      MUST(ncclGroupStart());
      for (int d = 0; d < n; ++d) {
        MUST(collective == "all_reduce" ? ncclAllReduce(in[d], out[d], count, ncclFloat32, ncclSum, ranks[d], streams[d])
             : collective == "all_gather" ? ncclAllGather(in[d], out[d], count / n, ncclFloat32, ranks[d], streams[d])
             : collective == "reduce_scatter" ? ncclReduceScatter(in[d], out[d], count / n, ncclFloat32, ncclSum, ranks[d], streams[d])
             : collective == "broadcast" ? ncclBroadcast(in[d], out[d], count, ncclFloat32, 0, ranks[d], streams[d])
                 : ncclAlltoAll(in[d], out[d], count / n, ncclFloat32, ranks[d], streams[d]));
      }
      MUST(ncclGroupEnd());
    };
    call();
    for (int d = n - 1; d >= 0; --d) MUST(cudaSetDevice(d) || cudaDeviceSynchronize());
    float ms = 0;
    MUST(cudaEventRecord(start, streams[0]));
    for (int i = 0; i < kCalls; ++i) call();
    MUST(cudaEventRecord(end, streams[0]) || cudaEventSynchronize(end) || cudaEventElapsedTime(&ms, start, end));
    std::printf("%.2f\n", ms * 1e3 / kCalls);
    for (int d = 0; d < n; ++d) MUST(cudaSetDevice(d) || cudaFree(in[d]) || cudaFree(out[d]));
  }
}
