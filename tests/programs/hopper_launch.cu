// What Hopper kernels need of the API: clusters, large shared memory, and a tensor map from the driver's entry point.
#include <cooperative_groups.h>
#include <cudaTypedefs.h>

#include "check.h"

__global__ void ranks(unsigned* out) { out[blockIdx.x] = cooperative_groups::this_cluster().block_rank(); }

__global__ void load_tile(const __grid_constant__ CUtensorMap map, int* out) {
  extern __shared__ __align__(128) int tile[];
  __shared__ unsigned long long barrier;
  const unsigned to = __cvta_generic_to_shared(tile), done = __cvta_generic_to_shared(&barrier);
  asm volatile(
      "{ .reg .pred p;\n"
      "mbarrier.init.shared.b64 [%1], 1;\n"
      "fence.proxy.async;\n"
      "mbarrier.arrive.expect_tx.shared.b64 _, [%1], 32;\n"
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%2, {4, 1}], [%1];\n"
      "WAIT: mbarrier.try_wait.parity.shared.b64 p, [%1], 0;\n"
      "@!p bra WAIT; }" ::"r"(to),
      "r"(done), "l"(&map)
      : "memory");
  *out = tile[0] * 100 + tile[7];
}

int main() {
  unsigned* out;
  CUDA(cudaMallocManaged(&out, 64 * sizeof *out));
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {4, 1, 1};
  cudaLaunchConfig_t config{dim3(8), dim3(1), 0, nullptr, &cluster, 1};
  CUDA(cudaLaunchKernelEx(&config, ranks, out));
  CUDA(cudaDeviceSynchronize());
  for (unsigned block = 0; block < 8; ++block) CHECK(out[block] == block % 4);
  config.gridDim = dim3(6);
  CHECK(cudaLaunchKernelEx(&config, ranks, out) == cudaErrorInvalidClusterSize);
  cudaGetLastError();

  PFN_cuTensorMapEncodeTiled_v12000 encode;
  CUDA(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", reinterpret_cast<void**>(&encode), 12000, 0));
  for (int i = 0; i < 64; ++i) out[i] = i;
  CUtensorMap map;
  const cuuint64_t dims[] = {8, 8}, strides[] = {32};
  const cuuint32_t box[] = {4, 2}, steps[] = {1, 1};
  const auto encode_at = [&](void* address) {
    return encode(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, address, dims, strides, box, steps, {}, {}, {}, {});
  };
  CHECK(encode_at(out + 1) == CUDA_ERROR_INVALID_VALUE);
  CUDA(encode_at(out));

  constexpr int kLarge = 100 << 10;
  load_tile<<<1, 1, kLarge>>>(map, reinterpret_cast<int*>(out));
  CHECK(cudaGetLastError() == cudaErrorInvalidValue);
  CUDA(cudaFuncSetAttribute(load_tile, cudaFuncAttributeMaxDynamicSharedMemorySize, kLarge));
  load_tile<<<1, 1, kLarge>>>(map, reinterpret_cast<int*>(out));
  CUDA(cudaDeviceSynchronize());
  CHECK(*out == 1223);
  std::printf("PASS\n");
}
