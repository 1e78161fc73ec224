// `bug_scenes NAME` plays a bug, and `bug_scenes NAME mended` the same code put right. A comment `// NAME` marks the
// line that its report must name.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_pipeline.h>

#include <cub/block/block_scan.cuh>
#include <cuda/atomic>
#include <cuda/barrier>
#include <functional>
#include <map>
#include <string>

namespace {

constexpr unsigned kAll = 0xffffffff;
constexpr int kWords = 1024;

__global__ void between_warps(int* out, bool mended) {
  __shared__ int tile[64];
  tile[threadIdx.x] = static_cast<int>(threadIdx.x) + 1;
  __syncthreads();
  const int other = tile[63 - threadIdx.x];
  if (mended) __syncthreads();
  tile[threadIdx.x] = other;  // between_warps
  out[threadIdx.x] = other;
}

// The first read is ordered before the store, and the second, of the same word, is not.
__global__ void read_again(int* out, bool mended) {
  __shared__ int tile[32];
  tile[threadIdx.x] = static_cast<int>(threadIdx.x) + 1;
  __syncthreads();
  const int first = tile[threadIdx.x ^ 1];
  __syncwarp();
  const int second = tile[threadIdx.x ^ 1];
  if (mended) __syncwarp();
  tile[threadIdx.x] = first + second;  // read_again
  __syncthreads();
  out[threadIdx.x] = tile[31 - threadIdx.x];
}

__global__ void vote_orders_nothing(int* out, bool mended) {
  out[threadIdx.x] = static_cast<int>(threadIdx.x) + 1;
  const unsigned votes = __ballot_sync(kAll, threadIdx.x % 2 == 0);
  if (mended) __syncwarp();
  out[32 + threadIdx.x] = out[threadIdx.x ^ 1] + static_cast<int>(votes);  // vote_orders_nothing
}

__global__ void between_blocks(int* sum, bool mended) {
  if (mended) {
    atomicAdd(sum, 1);
  } else {
    *sum += 1;  // between_blocks
  }
}

__global__ void narrow_scope(int* sum, bool mended) {
  if (mended) {
    atomicAdd(sum, 1);
  } else {
    atomicAdd_block(sum, 1);  // narrow_scope
  }
}

__global__ void relaxed_flag(int* words, bool mended) {
  const cuda::atomic_ref<int, cuda::thread_scope_device> flag(words[0]);
  if (blockIdx.x == 0) {
    words[64] = 7;
    mended ? flag.store(1, cuda::memory_order_release) : flag.store(1, cuda::memory_order_relaxed);
    return;
  }
  while (flag.load(cuda::memory_order_acquire) == 0) {
  }
  words[128] = words[64];  // relaxed_flag
}

__global__ void lock_without_fence(int* words, bool mended) {
  while (atomicCAS(words, 0, 1) != 0) {
  }
  __threadfence();
  words[64] += 1;  // lock_without_fence
  if (mended) __threadfence();
  atomicExch(words, 0);
}

__global__ void __cluster_dims__(2) across_cluster(int* out, bool mended) {
  __shared__ int word;
  const auto cluster = cooperative_groups::this_cluster();
  word = 0;
  cluster.sync();
  word = static_cast<int>(blockIdx.x) + 1;
  if (mended) cluster.sync();
  out[blockIdx.x] = *cluster.map_shared_rank(&word, blockIdx.x ^ 1);  // across_cluster
  cluster.sync();
}

__global__ void mbarrier_not_awaited(int* out, bool mended) {
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  __shared__ int word;
  __shared__ alignas(Barrier) char storage[sizeof(Barrier)];
  auto* const barrier = reinterpret_cast<Barrier*>(storage);
  if (threadIdx.x == 0) {
    init(barrier, 64);
    word = 0;
  }
  __syncthreads();
  if (threadIdx.x == 0) word = 5;
  if (mended) {
    barrier->arrive_and_wait();
  } else {
    static_cast<void>(barrier->arrive());
  }
  out[threadIdx.x] = word;  // mbarrier_not_awaited
}

__global__ void copy_not_awaited(int* words, bool mended) {
  __shared__ int tile[32];
  tile[threadIdx.x] = 1;
  __pipeline_memcpy_async(&tile[threadIdx.x], &words[threadIdx.x], sizeof(int));
  __pipeline_commit();
  if (mended) __pipeline_wait_prior(0);
  words[32 + threadIdx.x] = tile[threadIdx.x];  // copy_not_awaited
}

__global__ void same_value(int* found, bool mended) {
  if (!mended || threadIdx.x == 0) *found = 1;  // same_value
}

// Triton has several warps store one tile, where they hold the same elements.
__global__ void same_matrix(int* out, bool mended) {
  __shared__ int4 rows[8];
  const unsigned lane = threadIdx.x % 32, row = __cvta_generic_to_shared(&rows[lane % 8]);
  if (!mended || threadIdx.x < 32)
    asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(row), "r"(lane));  // same_matrix
  __syncthreads();
  out[threadIdx.x] = rows[lane % 8].x;
}

__global__ void shared_overrun(int* out, bool mended) {
  __shared__ int first[32], second[32];
  first[threadIdx.x] = second[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = first[threadIdx.x + (mended ? 0 : 1)] + second[31 - threadIdx.x];  // shared_overrun
}

__global__ void local_overrun(int* out, bool mended) {
  int first[8], second[8];
  for (int i = 0; i < 8; ++i) first[i] = second[i] = out[i] + i;
  out[8] = first[out[9] + (mended ? 7 : 8)] + second[out[10]];  // local_overrun
}

__global__ void unwritten_shared(int* out, bool mended) {
  __shared__ int tile[32];
  if (mended || threadIdx.x < 31) tile[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = tile[31 - threadIdx.x];  // unwritten_shared
}

__global__ void add_one(int* sum) { atomicAdd(sum, 1); }  // unwritten_sum

__global__ void outside_mask(int* out, bool mended) {
  const unsigned mask = mended ? kAll : 0xffffU;
  out[threadIdx.x] = __shfl_sync(mask, static_cast<int>(threadIdx.x), 0);  // outside_mask
}

__global__ void divergent_barrier(int* out, bool mended) {
  if (mended || threadIdx.x < 32) __syncthreads();  // divergent_barrier
  out[threadIdx.x] = 1;
}

__global__ void fill(int* out, int value) { out[threadIdx.x] = value; }  // between_streams

__global__ void library_scan(int* words, bool /*mended*/) {
  using Scan = cub::BlockScan<int, 128>;
  __shared__ Scan::TempStorage storage;
  int value = words[threadIdx.x] + 1;
  Scan(storage).InclusiveSum(value, value);
  __syncthreads();
  Scan(storage).InclusiveSum(value, words[threadIdx.x]);
}

__global__ void large_tiles(int* words, bool /*mended*/) {
  const auto tile = cooperative_groups::tiled_partition<128>(cooperative_groups::this_thread_block());
  words[threadIdx.x] = cooperative_groups::reduce(tile, static_cast<int>(threadIdx.x), cooperative_groups::plus<int>());
}

// The block that takes the last ticket adds up what the others have written.
__global__ void last_block_adds(int* words, bool mended) {
  words[64 + blockIdx.x] = 3;
  if (mended) __threadfence();
  if (atomicAdd(words, 1) != static_cast<int>(gridDim.x) - 1) return;
  __threadfence();
  for (unsigned block = 0; block < gridDim.x; ++block) words[32] += words[64 + block];  // last_block_adds
}

void between_streams(int* words, bool mended) {
  cudaStream_t first = nullptr, second = nullptr;
  cudaEvent_t filled = nullptr;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  cudaEventCreate(&filled);
  fill<<<1, 32, 0, first>>>(words, 1);
  cudaEventRecord(filled, first);
  if (mended) cudaStreamWaitEvent(second, filled);
  fill<<<1, 32, 0, second>>>(words, 2);
}

void host_reads_early(int* /*words*/, bool mended) {
  int* pinned = nullptr;
  cudaMallocHost(&pinned, kWords * sizeof(int));
  fill<<<1, 32>>>(pinned, 1);
  if (mended) cudaDeviceSynchronize();
  std::printf("%d\n", pinned[0]);  // host_reads_early
  cudaFreeHost(pinned);
}

void pointer_on_host(int* words, bool mended) {
  int word = 0;
  cudaMemcpy(&word, words, sizeof word, cudaMemcpyDeviceToHost);
  std::printf("%d\n", mended ? word : words[0]);  // pointer_on_host
}

void unwritten_sum(int* /*words*/, bool mended) {
  int* sum = nullptr;
  cudaMalloc(&sum, sizeof(int));
  if (mended) cudaMemset(sum, 0, sizeof(int));
  add_one<<<1, 32>>>(sum);
  cudaFree(sum);
}

void unchecked_launch(int* words, bool mended) {
  fill<<<1, 2048>>>(words, 1);  // unchecked_launch
  if (mended) std::puts(cudaGetErrorName(cudaGetLastError()));
}

void leak(int* /*words*/, bool mended) {
  for (int round = 0; round < 3; ++round) {
    void* scratch = nullptr;
    cudaMalloc(&scratch, 4096);  // leak
    if (mended) cudaFree(scratch);
  }
}

using Scene = std::function<void(int*, bool)>;

Scene launch_of(void (*kernel)(int*, bool), int blocks, int threads) {
  return [=](int* words, bool mended) { kernel<<<blocks, threads>>>(words, mended); };
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, Scene> scenes{{"between_warps", launch_of(between_warps, 1, 64)},
                                            {"read_again", launch_of(read_again, 1, 32)},
                                            {"vote_orders_nothing", launch_of(vote_orders_nothing, 1, 32)},
                                            {"between_blocks", launch_of(between_blocks, 2, 1)},
                                            {"narrow_scope", launch_of(narrow_scope, 2, 1)},
                                            {"relaxed_flag", launch_of(relaxed_flag, 2, 1)},
                                            {"lock_without_fence", launch_of(lock_without_fence, 4, 1)},
                                            {"across_cluster", launch_of(across_cluster, 2, 1)},
                                            {"mbarrier_not_awaited", launch_of(mbarrier_not_awaited, 1, 64)},
                                            {"copy_not_awaited", launch_of(copy_not_awaited, 1, 32)},
                                            {"same_value", launch_of(same_value, 1, 64)},
                                            {"same_matrix", launch_of(same_matrix, 1, 64)},
                                            {"shared_overrun", launch_of(shared_overrun, 1, 32)},
                                            {"local_overrun", launch_of(local_overrun, 1, 1)},
                                            {"unwritten_shared", launch_of(unwritten_shared, 1, 32)},
                                            {"outside_mask", launch_of(outside_mask, 1, 32)},
                                            {"divergent_barrier", launch_of(divergent_barrier, 1, 64)},
                                            {"library_scan", launch_of(library_scan, 1, 128)},
                                            {"large_tiles", launch_of(large_tiles, 1, 256)},
                                            {"last_block_adds", launch_of(last_block_adds, 8, 1)},
                                            {"between_streams", between_streams},
                                            {"host_reads_early", host_reads_early},
                                            {"pointer_on_host", pointer_on_host},
                                            {"unwritten_sum", unwritten_sum},
                                            {"unchecked_launch", unchecked_launch},
                                            {"leak", leak}};
  int* words = nullptr;
  cudaMalloc(&words, kWords * sizeof(int));
  cudaMemset(words, 0, kWords * sizeof(int));
  scenes.at(arguments[1])(words, count > 2);
  cudaDeviceSynchronize();
  cudaFree(words);
}
