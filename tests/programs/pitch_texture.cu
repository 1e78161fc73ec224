// Pitched allocation with 2D copies and fills, and texture objects over pitched memory, linear memory and an array.
#include <cuda_runtime.h>
#include <algorithm>
#include <cmath>

#include "check.h"

constexpr int W = 13, H = 6;

__global__ void sample(float4* out, cudaTextureObject_t pitched, cudaTextureObject_t linear,
                       cudaTextureObject_t filtered, const char* rows, size_t pitch) {
  int x = threadIdx.x, y = threadIdx.y;
  out[y * W + x] = make_float4(
      reinterpret_cast<const float*>(rows + y * pitch)[x], tex2D<float>(pitched, x - 2 + 0.5f, y + 1 + 0.5f),
      tex1Dfetch<float>(linear, W * H - 1 - (y * W + x)), tex2D<float>(filtered, x + 0.75f, y + 0.5f));
}

static cudaTextureObject_t make_texture(const cudaResourceDesc& resource, cudaTextureFilterMode filter) {
  cudaTextureDesc desc{};
  desc.addressMode[0] = desc.addressMode[1] = cudaAddressModeClamp;
  desc.filterMode = filter;
  desc.readMode = cudaReadModeElementType;
  cudaTextureObject_t object = 0;
  CUDA(cudaCreateTextureObject(&object, &resource, &desc, nullptr));
  return object;
}

int main() {
  float source[H][W], patched[H][W];
  for (int y = 0; y < H; ++y)
    for (int x = 0; x < W; ++x) source[y][x] = 1 + y * 64 + x * 4;
  constexpr size_t row = W * sizeof(float);

  char* rows;
  size_t pitch;
  CUDA(cudaMallocPitch(&rows, &pitch, row, H));
  CHECK(pitch >= row);
  CUDA(cudaMemcpy2D(rows, pitch, source, row, row, H, cudaMemcpyHostToDevice));
  CUDA(cudaMemset2D(rows + 2 * pitch + 3 * sizeof(float), pitch, 0, 4 * sizeof(float), 2));
  CUDA(cudaMemcpy2D(patched, row, rows, pitch, row, H, cudaMemcpyDeviceToHost));
  for (int y = 0; y < H; ++y)
    for (int x = 0; x < W; ++x) CHECK(patched[y][x] == (y >= 2 && y < 4 && x >= 3 && x < 7 ? 0 : source[y][x]));

  float* flat;
  CUDA(cudaMalloc(&flat, sizeof source));
  CUDA(cudaMemcpy2D(flat, row, rows, pitch, row, H, cudaMemcpyDeviceToDevice));
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaArray_t array;
  CUDA(cudaMallocArray(&array, &format, W, H));
  CUDA(cudaMemcpy2DToArray(array, 0, 0, source, row, row, H, cudaMemcpyHostToDevice));

  cudaResourceDesc r0{}, r1{}, r2{};
  r0.resType = cudaResourceTypePitch2D;
  r0.res.pitch2D.devPtr = rows;
  r0.res.pitch2D.desc = format;
  r0.res.pitch2D.width = W;
  r0.res.pitch2D.height = H;
  r0.res.pitch2D.pitchInBytes = pitch;
  r1.resType = cudaResourceTypeLinear;
  r1.res.linear.devPtr = flat;
  r1.res.linear.desc = format;
  r1.res.linear.sizeInBytes = sizeof source;
  r2.resType = cudaResourceTypeArray;
  r2.res.array.array = array;
  cudaTextureObject_t textures[] = {make_texture(r0, cudaFilterModePoint), make_texture(r1, cudaFilterModePoint),
                                    make_texture(r2, cudaFilterModeLinear)};

  float4 *d, h[H][W];
  CUDA(cudaMalloc(&d, sizeof h));
  sample<<<1, dim3(W, H)>>>(d, textures[0], textures[1], textures[2], rows, pitch);
  CUDA(cudaGetLastError());
  CUDA(cudaMemcpy(h, d, sizeof h, cudaMemcpyDeviceToHost));
  for (int y = 0; y < H; ++y)
    for (int x = 0; x < W; ++x) {
      CHECK(h[y][x].x == patched[y][x]);
      CHECK(h[y][x].y == patched[std::min(y + 1, H - 1)][std::max(x - 2, 0)]);
      CHECK(h[y][x].z == patched[H - 1 - y][W - 1 - x]);
      CHECK(std::fabs(h[y][x].w - (0.75f * source[y][x] + 0.25f * source[y][std::min(x + 1, W - 1)])) < 0.05f);
    }

  for (cudaTextureObject_t t : textures) CUDA(cudaDestroyTextureObject(t));
  CUDA(cudaFreeArray(array));
  CUDA(cudaFree(rows));
  CUDA(cudaFree(flat));
  CUDA(cudaFree(d));
  std::printf("PASS\n");
  return 0;
}
