// ranks processes|threads SCENE N: a rank for each GPU. In the scene "values" they check every kind of call. In the others
// the last rank goes wrong, or they do something that needs care of the simulator.
#include <cuda_bf16.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "nccl_calls.h"

#define CHECK(holds) MUST(!(holds))

constexpr int kCount = 1000;

struct Shared {
  std::atomic<int> has_id, has_finished;
  ncclUniqueId id;
};

__global__ void nap(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) __nanosleep(1000);
}

struct Rank {
  int rank, ranks;
  Shared& shared;
  ncclComm_t all = nullptr;
  cudaStream_t stream = nullptr;
  float *in = nullptr, *out = nullptr;

  // Element i of rank r is 1000 r + i, in each of `ranks` blocks of kCount.
  void set_up() {
    MUST(cudaSetDevice(rank) || cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    if (rank == 0) MUST(ncclGetUniqueId(&shared.id) || shared.has_id++);
    while (shared.has_id == 0) usleep(1000);
    MUST(ncclCommInitRank(&all, ranks, shared.id, rank));
    std::vector<float> host(ranks * kCount);
    for (size_t i = 0; i < host.size(); ++i) host[i] = 1000 * rank + i;
    MUST(cudaMalloc(&in, 4 * host.size()) || cudaMalloc(&out, 4 * host.size()));
    MUST(cudaMemcpy(in, host.data(), 4 * host.size(), cudaMemcpyDefault));
    // So that no later launch waits for its code to be loaded.
    nap<<<1, 1>>>(0);
    MUST(cudaDeviceSynchronize() || all_reduce() || cudaDeviceSynchronize());
  }

  template <class T = float, class Wanted>
  void expect(int count, Wanted wanted) {
    std::vector<T> got(count);
    MUST(cudaStreamSynchronize(stream) || cudaMemcpy(got.data(), out, count * sizeof(T), cudaMemcpyDefault));
    for (int i = 0; i < count; ++i) CHECK(static_cast<float>(got[i]) == wanted(i));
  }

  float sum_of(int i) const { return 500 * ranks * (ranks - 1) + ranks * i; }
  int all_reduce(int count = kCount, ncclRedOp_t op = ncclSum) { return ncclAllReduce(in, out, count, ncclFloat32, op, all, stream); }

  void check_collectives() {
    MUST(all_reduce());
    expect(kCount, [&](int i) { return sum_of(i); });
    MUST(all_reduce(kCount, ncclMax));
    expect(kCount, [&](int i) { return 1000 * (ranks - 1) + i; });
    MUST(ncclReduceScatter(in, out, kCount, ncclFloat32, ncclSum, all, stream));
    expect(kCount, [&](int i) { return sum_of(rank * kCount + i); });
    MUST(ncclAllGather(in, out, kCount, ncclFloat32, all, stream));
    expect(ranks * kCount, [&](int i) { return i / kCount * 1000 + i % kCount; });
    MUST(ncclBroadcast(in, out, kCount, ncclFloat32, 1, all, stream));
    expect(kCount, [&](int i) { return 1000 + i; });
    MUST(ncclReduce(in, out, kCount, ncclFloat32, ncclMin, 0, all, stream));
    expect(kCount, [&](int i) { return rank == 0 ? i : 1000 + i; });
    MUST(ncclAlltoAll(in, out, kCount, ncclFloat32, all, stream));
    expect(ranks * kCount, [&](int i) { return i / kCount * 1000 + rank * kCount + i % kCount; });
    const int before = (rank + ranks - 1) % ranks;
    MUST(ncclGroupStart() || ncclSend(in, kCount, ncclFloat32, (rank + 1) % ranks, all, stream) ||
         ncclRecv(out, kCount, ncclFloat32, before, all, stream) || ncclGroupEnd());
    expect(kCount, [&](int i) { return 1000 * before + i; });
  }

  void check_types_and_operators() {
    const __nv_bfloat16 own = rank == 0 ? 256 : 1;  // each 1 is rounded away as it is added
    MUST(cudaMemcpyAsync(out, &own, sizeof own, cudaMemcpyDefault, stream) || ncclAllReduce(out, out, 1, ncclBfloat16, ncclSum, all, stream));
    expect<__nv_bfloat16>(1, [](int) { return 256; });
    const int whole = -3 * rank;
    MUST(cudaMemcpyAsync(out, &whole, sizeof whole, cudaMemcpyDefault, stream) || ncclAllReduce(out, out, 1, ncclInt32, ncclAvg, all, stream));
    expect<int>(1, [&](int) { return -3 * (ranks - 1) / 2; });
    float scale = rank == 1 ? 2 : 0;
    ncclRedOp_t scaled;
    MUST(ncclRedOpCreatePreMulSum(&scaled, &scale, ncclFloat32, 1, all) || all_reduce(kCount, scaled));
    expect(kCount, [](int i) { return 2 * (1000 + i); });
    CHECK(all_reduce(ranks * kCount + 1) == 4 && ncclSend(in, 1, ncclFloat32, ranks, all, stream) == 4);
  }

  void check_split_and_graph() {
    ncclComm_t half;
    int place = 0, size = 0;
    MUST(ncclCommSplit(all, rank % 2, -rank, &half, nullptr) || ncclCommUserRank(half, &place) || ncclCommCount(half, &size));
    CHECK(size == (ranks + 1 - rank % 2) / 2 && place == size - 1 - rank / 2);
    MUST(ncclAllReduce(in, out, 1, ncclFloat32, ncclMin, half, stream));
    expect(1, [&](int) { return rank % 2 * 1000; });

    cudaGraph_t graph;
    cudaGraphExec_t exec;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal) || ncclAllReduce(out, out, 1, ncclFloat32, ncclSum, all, stream));
    MUST(cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiate(&exec, graph));
    MUST(cudaGraphLaunch(exec, stream) || cudaGraphLaunch(exec, stream));
    expect(1, [&](int) { return ranks / 2 * 1000 * ranks; });
  }

  // Each rank's receive is under way before the send that the other needs.
  void cross() {
    ncclComm_t back;
    cudaStream_t later;
    MUST(ncclCommSplit(all, 0, rank, &back, nullptr) || cudaStreamCreate(&later));
    MUST(ncclRecv(out, kCount, ncclFloat32, 1 - rank, rank == 0 ? all : back, stream));
    nap<<<1, 1, 0, later>>>(50'000 * (rank + 1));
    MUST(ncclSend(in, kCount, ncclFloat32, 1 - rank, rank == 0 ? back : all, later));
    expect(kCount, [&](int i) { return 1000 * (1 - rank) + i; });
  }

  // Rank 1 joins only once rank 0 has finished a kernel beside its collective.
  void wait_on_host() {
    while (rank == 1 && shared.has_finished == 0) usleep(10'000);
    MUST(all_reduce());
    nap<<<1, 1>>>(100'000);
    MUST(cudaStreamSynchronize(nullptr));
    shared.has_finished = 1;
    expect(kCount, [&](int i) { return sum_of(i); });
  }

  void go_wrong(const std::string& scene) {
    const bool is_last = rank == ranks - 1;
    if (is_last && scene == "dies") _exit(0);
    if (is_last && scene == "leaves") MUST(ncclCommDestroy(all));
    if (is_last && scene == "sends") MUST(ncclSend(in, 1, ncclFloat32, 0, all, stream));
    if (is_last && scene == "miscounts") MUST(all_reduce(kCount - 1));
    while (is_last && scene == "sleeps" && shared.has_finished == 0) usleep(10'000);
    if (!is_last) MUST(all_reduce());
    cudaStreamSynchronize(stream);
    shared.has_finished = 1;
  }

  void play(const std::string& scene) {
    set_up();
    if (scene == "values") {
      check_collectives();
      check_types_and_operators();
      check_split_and_graph();
    } else if (scene == "late") {
      nap<<<1, 1, 0, stream>>>(rank * 200'000);
      MUST(all_reduce() || cudaStreamSynchronize(stream));
    } else if (scene == "hidden") {
      MUST(all_reduce());
      nap<<<1, 1>>>(200'000);
    } else if (scene == "crossed") {
      cross();
    } else if (scene == "host_barrier") {
      wait_on_host();
    } else {
      return go_wrong(scene);
    }
    MUST(cudaDeviceSynchronize() || ncclCommDestroy(all));
    std::printf("PASS\n");
  }
};

int main(int, char** argv) {
  const int ranks = std::stoi(argv[3]);
  auto* shared = static_cast<Shared*>(mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  std::vector<std::thread> threads;
  for (int rank = 0; rank < ranks; ++rank) {
    const auto play = [=] { Rank{rank, ranks, *shared}.play(argv[2]); };
    if (std::string(argv[1]) == "threads") {
      threads.emplace_back(play);
    } else if (fork() == 0) {
      play();
      return 0;
    }
  }
  for (std::thread& thread : threads) thread.join();
  while (wait(nullptr) > 0) continue;
}
