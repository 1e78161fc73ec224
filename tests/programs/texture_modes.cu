// Address modes, filtering, normalised reads, gathers, layers, cubes, mipmaps and surfaces.
#include "check.h"

struct Objects {
  cudaTextureObject_t wrapped, mirrored, bordered, bytes, volume, layers, cube, mipmap;
  cudaSurfaceObject_t surface;
};

__global__ void fetch(Objects o, float* out) {
  *out++ = tex2D<float>(o.wrapped, 1.125f, -0.25f);
  *out++ = tex2D<float>(o.mirrored, 1.125f, 0.25f);
  *out++ = tex2D<float>(o.bordered, 0.0f, 1.5f);
  *out++ = tex2D<float>(o.bordered, 1.5f + 1.0f / 1024, 0.5f);  // less than a weight can hold
  const float4 four = tex2Dgather<float4>(o.bordered, 1.0f, 1.0f);
  *out++ = four.x * 1000 + four.y * 100 + four.z * 10 + four.w;
  *out++ = tex1D<float2>(o.bytes, 1.5f).y;
  *out++ = tex3D<float>(o.volume, 1.0f, 1.0f, 1.0f);
  *out++ = tex2DLayered<float>(o.layers, 1.5f, 0.5f, 1);
  *out++ = texCubemap<float>(o.cube, 0.1f, -1.0f, 0.1f);
  *out++ = tex2DLod<float>(o.mipmap, 0.25f, 0.25f, 0.5f);
  *out++ = surf2Dread<float>(o.surface, 400, 1, cudaBoundaryModeClamp);
  *out++ = surf2Dread<float>(o.surface, 400, 1, cudaBoundaryModeZero);
  surf2Dwrite(-1.0f, o.surface, 8, 1);
}

static const cudaChannelFormatDesc kFloat = cudaCreateChannelDesc<float>();

static void upload(cudaArray_t array, const void* texels, size_t texel_bytes, cudaExtent extent) {
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {const_cast<void*>(texels), extent.width * texel_bytes, extent.width, extent.height};
  copy.dstArray = array;
  copy.extent = extent;
  copy.kind = cudaMemcpyHostToDevice;
  CUDA(cudaMemcpy3D(&copy));
}

// Its texels count up from 1.
static cudaResourceDesc counting(cudaExtent extent, unsigned flags = 0) {
  float texels[24];
  for (int i = 0; i < 24; ++i) texels[i] = i + 1;
  cudaResourceDesc resource{cudaResourceTypeArray};
  CUDA(cudaMalloc3DArray(&resource.res.array.array, &kFloat, extent, flags));
  upload(resource.res.array.array, texels, 4, {extent.width, extent.height, extent.depth ? extent.depth : 1});
  return resource;
}

static cudaTextureObject_t texture(const cudaResourceDesc& resource, cudaTextureAddressMode mode, bool normalised,
                                   bool filtered) {
  cudaTextureDesc how{{mode, mode, mode}, filtered ? cudaFilterModeLinear : cudaFilterModePoint};
  how.readMode = resource.resType == cudaResourceTypeArray && mode == cudaAddressModeClamp && !filtered && !normalised
                     ? cudaReadModeNormalizedFloat
                     : cudaReadModeElementType;
  how.normalizedCoords = normalised;
  how.mipmapFilterMode = cudaFilterModeLinear;
  how.maxMipmapLevelClamp = 1;
  cudaTextureObject_t object;
  CUDA(cudaCreateTextureObject(&object, &resource, &how, nullptr));
  return object;
}

int main() {
  const cudaResourceDesc grid = counting({4, 2, 0}, cudaArraySurfaceLoadStore | cudaArrayTextureGather);
  cudaResourceDesc bytes{cudaResourceTypeArray}, mipmap{cudaResourceTypeMipmappedArray};
  const cudaChannelFormatDesc pair = cudaCreateChannelDesc<uchar2>();
  const uchar2 pairs[] = {{0, 0}, {7, 51}};
  CUDA(cudaMallocArray(&bytes.res.array.array, &pair, 2));
  upload(bytes.res.array.array, pairs, 2, {2, 1, 1});
  CUDA(cudaMallocMipmappedArray(&mipmap.res.mipmap.mipmap, &kFloat, {2, 2, 0}, 2));
  const float levels[2][4] = {{2, 0, 0, 0}, {10}};
  for (size_t level = 0; level < 2; ++level) {
    cudaArray_t array;
    CUDA(cudaGetMipmappedArrayLevel(&array, mipmap.res.mipmap.mipmap, level));
    upload(array, levels[level], 4, {2 - level, 2 - level, 1});
  }

  Objects objects{texture(grid, cudaAddressModeWrap, true, false),
                  texture(grid, cudaAddressModeMirror, true, false),
                  texture(grid, cudaAddressModeBorder, false, true),
                  texture(bytes, cudaAddressModeClamp, false, false),
                  texture(counting({2, 2, 2}), cudaAddressModeClamp, false, true),
                  texture(counting({2, 2, 2}, cudaArrayLayered), cudaAddressModeBorder, false, false),
                  texture(counting({2, 2, 6}, cudaArrayCubemap), cudaAddressModeClamp, true, false),
                  texture(mipmap, cudaAddressModeClamp, true, false)};
  CUDA(cudaCreateSurfaceObject(&objects.surface, &grid));

  const float expected[] = {5, 4, 2.5f, 2, 5621, 0.2f, 4.5f, 6, 14, 6, 8, 0};
  float *out, written[8];
  CUDA(cudaMallocManaged(&out, sizeof expected));
  fetch<<<1, 1>>>(objects, out);
  CUDA(cudaMemcpy2DFromArray(written, 16, grid.res.array.array, 0, 0, 16, 2, cudaMemcpyDeviceToHost));
  for (size_t i = 0; i < sizeof expected / sizeof *expected; ++i) {
    if (out[i] != expected[i]) std::printf("fetch %zu gave %g\n", i, out[i]);
    CHECK(out[i] == expected[i]);
  }
  CHECK(written[6] == -1 && written[7] == 8);
  std::printf("PASS\n");
}
