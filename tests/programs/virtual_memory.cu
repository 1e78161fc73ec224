// flags: -lcuda
// Memory that is mapped piece by piece acts as one buffer, keeps its bytes when it moves, and can be mapped twice.
#include <cuda.h>

#include <vector>

#include "check.h"

__global__ void count_from(int* words, int first) { words[threadIdx.x] = first + threadIdx.x; }

static size_t piece;

static size_t free_bytes() {
  size_t free, total;
  CUDA(cudaMemGetInfo(&free, &total));
  return free;
}

static void map(CUdeviceptr address, CUmemGenericAllocationHandle handle) {
  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUDA(cuMemMap(address, piece, 0, handle, 0));
  CUDA(cuMemSetAccess(address, piece, &access, 1));
}

static bool counts_from(CUdeviceptr address, int count, int first) {
  std::vector<int> words(count);
  CUDA(cuMemcpyDtoH(words.data(), address, count * sizeof(int)));
  for (int word : words) {
    if (word != first++) return false;
  }
  return true;
}

int main() {
  CUDA(cudaFree(nullptr));
  const CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                       {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUDA(cuMemGetAllocationGranularity(&piece, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  // As PyTorch does, it reserves more addresses than the device has memory.
  const size_t room = size_t{128} << 30;
  CUdeviceptr base;
  CUDA(cuMemAddressReserve(&base, room, 0, 0, 0));
  CUmemGenericAllocationHandle handles[3];
  const size_t before = free_bytes();
  for (auto& handle : handles) CUDA(cuMemCreate(&handle, piece, &properties, 0));
  CHECK(free_bytes() == before - 3 * piece);

  // The buffer grows while a kernel is queued on it, and a warp's words then lie on both sides of each seam.
  map(base + piece, handles[1]);
  count_from<<<1, 32>>>(reinterpret_cast<int*>(base + piece + 1024), 500);
  map(base, handles[0]);
  map(base + 2 * piece, handles[2]);
  for (int seam = 1; seam <= 2; ++seam) count_from<<<1, 32>>>(reinterpret_cast<int*>(base + seam * piece) - 5, 100 * seam);
  CHECK(counts_from(base + piece + 1024, 32, 500) && counts_from(base + piece - 20, 32, 100));
  CUDA(cuMemsetD8(base + 2 * piece - 2048, 0, 1024));

  // The middle moves far away, and its neighbours stay.
  const CUdeviceptr far = base + room - piece;
  CUDA(cuCtxSynchronize());
  CUDA(cuMemUnmap(base + piece, piece));
  map(far, handles[1]);
  CHECK(counts_from(far, 27, 105) && counts_from(base + piece - 20, 5, 100) && counts_from(base + 2 * piece, 27, 205));
  map(base + piece, handles[1]);
  count_from<<<1, 32>>>(reinterpret_cast<int*>(far), 900);
  CHECK(counts_from(base + piece, 32, 900));

  // Memory lasts until it has neither a handle nor a mapping.
  const size_t mapped = free_bytes();
  for (const auto& handle : handles) CUDA(cuMemRelease(handle));
  CHECK(free_bytes() == mapped && counts_from(far, 32, 900));
  CUDA(cuMemUnmap(base, 3 * piece));
  CUDA(cuMemUnmap(far, piece));
  CHECK(free_bytes() >= mapped + 3 * piece);
  CUDA(cuMemAddressFree(base, room));
  std::puts("PASS");
}
