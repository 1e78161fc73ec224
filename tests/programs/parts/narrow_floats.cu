// What both kinds of Blackwell have, against the toolkit's own code for the host; and on sm_120a, mma of narrow floats.
#include <cuda.h>
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <cuda/ptx>
#include <vector>

#include "../check.h"

namespace {

namespace ptx = cuda::ptx;

template <class Item>
Item* pinned(size_t count) {
  Item* items = nullptr;
  CUDA(cudaMallocHost(&items, count * sizeof(Item)));
  std::memset(static_cast<void*>(items), 0, count * sizeof(Item));
  return items;
}

using Conversions = std::array<uint32_t, 8>;

__host__ __device__ Conversions convert(float a, float b) {
  const auto bits = [](__half2_raw pair) { return pair.x | uint32_t{pair.y} << 16; };
  const auto fp4 = __nv_cvt_float2_to_fp4x2({a, b}, __NV_E2M1, cudaRoundNearest);
  const auto e2m3 = __nv_cvt_float2_to_fp6x2({a, b}, __NV_E2M3, cudaRoundNearest);
  const auto e3m2 = __nv_cvt_float2_to_fp6x2({a, b}, __NV_E3M2, cudaRoundNearest);
  return {fp4,
          e2m3,
          e3m2,
          bits(__nv_cvt_fp4x2_to_halfraw2(fp4, __NV_E2M1)),
          bits(__nv_cvt_fp6x2_to_halfraw2(e2m3, __NV_E2M3)),
          bits(__nv_cvt_fp6x2_to_halfraw2(e3m2, __NV_E3M2)),
          __nv_cvt_float2_to_e8m0x2({a, b}, __NV_SATFINITE, cudaRoundPosInf),
          __nv_cvt_float2_to_e8m0x2({a, b}, __NV_NOSAT, cudaRoundZero)};
}

__global__ void convert_all(const float* values, Conversions* out) {
  out[blockIdx.x] = convert(values[blockIdx.x], values[gridDim.x - 1 - blockIdx.x]);
}

void check_conversions() {
  std::vector<float> values{INFINITY, -INFINITY, NAN, 0, 0x1p-127F, 0x1.8p-127F, 0x1p-140F, 0x1.8p127F, 100};
  for (int i = -1100; i < 1100; ++i) values.push_back(static_cast<float>(i) / 32);
  auto* const in = pinned<float>(values.size());
  auto* const out = pinned<Conversions>(values.size());
  std::copy(values.begin(), values.end(), in);
  convert_all<<<values.size(), 1>>>(in, out);
  CUDA(cudaDeviceSynchronize());
  for (size_t i = 0; i < values.size(); ++i) CHECK(out[i] == convert(in[i], in[values.size() - 1 - i]));
}

// Each thread's eight floats come and go in one access.
__global__ void compute(float* data) {
  float v[8];
  float* const own = data + 8 * threadIdx.x;
  asm volatile("ld.global.v8.f32 {%0, %1, %2, %3, %4, %5, %6, %7}, [%8];"
               : "=f"(v[0]), "=f"(v[1]), "=f"(v[2]), "=f"(v[3]), "=f"(v[4]), "=f"(v[5]), "=f"(v[6]), "=f"(v[7])
               : "l"(own));
  const float2 fused = __ffma2_rn({v[0], v[1]}, {v[1], v[0]}, {v[2], v[3]}),
               down = __fadd2_rd({v[0], v[1]}, {-0x1p-30F, 0x1p-30F});
  asm("max.abs.f32 %0, %0, %1, %2;" : "+f"(v[4]) : "f"(-v[6]), "f"(v[5]));
  asm("fma.rn.f32.f16 %0, %1, %1, %0;" : "+f"(v[5]) : "h"(__half_as_ushort(1.5F)));
  asm volatile("st.global.v8.f32 [%8], {%0, %1, %2, %3, %4, %5, %6, %7};" ::"f"(fused.x), "f"(fused.y), "f"(down.x),
               "f"(down.y), "f"(v[4]), "f"(v[5]), "f"(v[7]), "f"(v[6]), "l"(own));
}

void check_arithmetic() {
  auto* const data = pinned<float>(8 * 32);
  for (int i = 0; i < 8 * 32; ++i) data[i] = static_cast<float>(i + 1);
  compute<<<1, 32>>>(data);
  CUDA(cudaDeviceSynchronize());
  for (int thread = 0; thread < 32; ++thread) {
    const auto x = static_cast<float>(8 * thread + 1);
    const float wanted[] = {
        x * (x + 1) + x + 2, x * (x + 1) + x + 3, std::nextafter(x, 0.F), x + 1, x + 6, x + 7.25F, x + 7, x + 6};
    CHECK(std::equal(wanted, wanted + 8, data + 8 * thread));
  }
}

// Gathers four rows of 128 4-bit elements, which TMA pads; ldmatrix then gives each element a byte.
__global__ void gather(const __grid_constant__ CUtensorMap map, uint32_t* out) {
  __shared__ alignas(128) uint8_t rows[4 * 128];
  __shared__ uint64_t barrier;
  const auto address = [](const void* shared) { return static_cast<uint32_t>(__cvta_generic_to_shared(shared)); };
  if (threadIdx.x == 0) {
    ptx::mbarrier_init(&barrier, 1);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &barrier, 4 * 64);
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cta.global.tile::gather4.mbarrier::complete_tx::bytes [%0], [%1, {0, 5, 2, "
        "99, 7}], [%2];" ::"r"(address(rows)),
        "l"(&map), "r"(address(&barrier)));
  }
  __syncwarp();
  while (!ptx::mbarrier_try_wait_parity(&barrier, 0)) {
  }
  uint32_t* const own = out + 4 * threadIdx.x;
  asm volatile("ldmatrix.sync.aligned.m8n16.x4.shared.b8x16.b4x16_p64 {%0, %1, %2, %3}, [%4];"
               : "=r"(own[0]), "=r"(own[1]), "=r"(own[2]), "=r"(own[3])
               : "r"(address(rows + 16 * threadIdx.x)));
}

void check_gather() {
  const auto element = [](int row, int column) { return row < 8 ? (row * 3 + column * 7 + column / 16) % 16 : 0; };
  auto* const tensor = pinned<uint8_t>(8 * 64);
  auto* const out = pinned<uint8_t>(32 * 16);
  for (int i = 0; i < 8 * 128; ++i) tensor[i / 2] |= element(i / 128, i % 128) << i % 2 * 4;
  const cuuint64_t dims[] = {128, 8}, strides[] = {64};
  const cuuint32_t box[] = {128, 1}, steps[] = {1, 1};
  CUtensorMap map;
  CUDA(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN16B, 2, tensor, dims, strides, box, steps,
                              CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                              CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  gather<<<1, 32>>>(map, reinterpret_cast<uint32_t*>(out));
  CUDA(cudaDeviceSynchronize());
  constexpr int kRows[] = {5, 2, 99, 7};
  for (int i = 0; i < 32 * 16; ++i) CHECK(out[i] == element(kRows[i / 4 % 4], i / 16 * 4 + i % 4));
}

#ifdef GEFORCE
struct Fragments {
  uint32_t a[4], b[2], scales[2];
  float d[4];
};

__global__ void multiply(Fragments* all) {
  Fragments& f = all[threadIdx.x];
  asm volatile(
      "mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0 {%0, %1, %2, %3}, {%4, %5, %6, "
      "%7}, "
      "{%8, %9}, {%0, %1, %2, %3}, %10, {2, 1}, %11, {0, 3};"
      : "+f"(f.d[0]), "+f"(f.d[1]), "+f"(f.d[2]), "+f"(f.d[3])
      : "r"(f.a[0]), "r"(f.a[1]), "r"(f.a[2]), "r"(f.a[3]), "r"(f.b[0]), "r"(f.b[1]), "r"(f.scales[0]),
        "r"(f.scales[1]));
}

void check_own_instructions() {
  auto* const f = pinned<Fragments>(32);
  for (int lane = 0; lane < 32; ++lane) {
    for (uint32_t* word : {f[lane].a, f[lane].a + 1, f[lane].a + 2, f[lane].a + 3, f[lane].b, f[lane].b + 1})
      *word = std::rand() * 3U;
    for (uint32_t& word : f[lane].scales) word = 0x7e7e7e7e + (std::rand() & 0x03030303);
    std::fill_n(f[lane].d, 4, 1.F);
  }
  multiply<<<1, 32>>>(f);
  CUDA(cudaDeviceSynchronize());
  const auto value = [](uint32_t word, int k, uint32_t scales) {
    return std::ldexp(static_cast<float>(__half(__nv_cvt_fp4_to_halfraw(word >> k % 8 * 4 & 15, __NV_E2M1))),
                      static_cast<int>(scales >> k / 32 * 8 & 255) - 127);
  };
  for (int i = 0; i < 16 * 8; ++i) {
    const int row = i / 8, column = i % 8;
    float sum = 1;
    for (int k = 0; k < 64; ++k) {
      sum +=
          value(f[row % 8 * 4 + k % 32 / 8].a[k / 32 * 2 + row / 8], k, f[row % 8 * 4 + 2 + row / 8].scales[0] >> 16) *
          value(f[column * 4 + k % 32 / 8].b[k / 32], k, f[column * 4 + 3].scales[1]);
    }
    CHECK(f[row % 8 * 4 + column / 2].d[row / 8 * 2 + column % 2] == sum);
  }
}
#else
__global__ void round_and_reduce(uint32_t* out) {
  // A quarter of the way from 1 to the next bf16, so a quarter of the chances go up.
  asm("cvt.rs.bf16x2.f32 %0, %1, %2, %3;"
      : "=r"(out[threadIdx.x])
      : "f"(1 + 0x1p-9F), "f"(-1.F), "r"(threadIdx.x << 27 | 0xffff));
  asm("redux.sync.min.abs.f32 %0, %1, -1;" : "=r"(out[32]) : "f"(static_cast<float>(threadIdx.x) - 7.25F));
}

void check_own_instructions() {
  auto* const out = pinned<uint32_t>(33);
  round_and_reduce<<<1, 32>>>(out);
  CUDA(cudaDeviceSynchronize());
  for (int lane = 0; lane < 32; ++lane) CHECK(out[lane] == (lane < 24 ? 0x3f80bf80 : 0x3f81bf80));
  CHECK(out[32] == 0x3e800000);
}
#endif

}  // namespace

int main() {
  check_conversions();
  check_arithmetic();
  check_gather();
  check_own_instructions();
  std::puts("PASS");
}
