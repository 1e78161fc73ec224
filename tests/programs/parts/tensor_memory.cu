// `tensor_memory SCENE`, for sm_100a. A scene prints PASS, prints cycles, or makes the mistake that it is named for.
#include <cuda_bf16.h>
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <cuda/ptx>
#include <string>
#include <vector>

#include "../check.h"

namespace {

namespace ptx = cuda::ptx;

constexpr int kLanes = 128, kWidest = 256;
constexpr uint32_t kColumnOfA = 256, kColumnOfScales = 272;

enum class Kind : uint8_t { f16, f8f6f4, i8, nvf4 };

// One block's operands, without a swizzle: 8 lines by 16 bytes, then the other 16 bytes of K, then the next lines.
struct Operands {
  uint8_t a[kLanes * 32];
  uint8_t b[kWidest * 32];
  uint8_t scales[2][32 * 16];
};

struct Job {
  Kind kind = Kind::f16;
  uint32_t descriptor = 0;
  bool a_in_tensor_memory = false;
  Operands operands[2]{};
  uint32_t sums[2][kLanes][kWidest]{};
  long long cycles[2]{};  // of one product, and of each in a long run
};

__device__ uint32_t address_of(const void* shared) { return static_cast<uint32_t>(__cvta_generic_to_shared(shared)); }
__device__ uint64_t describe(const void* shared, uint64_t stride = 256) {
  return (address_of(shared) & 0x3ffffU) >> 4 | 8U << 16 | stride >> 4 << 32 | 1ULL << 46;
}
__device__ void sync_all() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

template <int kBlocks>
struct Cores {
  uint64_t* barrier;
  uint32_t base;
  uint32_t phase = 0;

  __device__ void multiply(Kind kind, bool from_tensor_memory, uint32_t descriptor, const Operands& own,
                           uint32_t keeps) const {
#define MULTIPLY(kind, left, scales)                                                                                   \
  asm volatile("{.reg .pred p; setp.ne.u32 p, %3, 0; tcgen05.mma.cta_group::%4." kind " [%7], " left                   \
               ", %1, %2, " scales "p;}" ::"l"(describe(own.a)),                                                       \
               "l"(describe(own.b)), "r"(descriptor), "r"(keeps), "n"(kBlocks), "r"(kColumnOfA), "r"(kColumnOfScales), \
               "r"(base))
    if (from_tensor_memory) {
      MULTIPLY("kind::f16", "[%5]", "");
    } else if (kind == Kind::f16) {
      MULTIPLY("kind::f16", "%0", "");
    } else if (kind == Kind::f8f6f4) {
      MULTIPLY("kind::f8f6f4", "%0", "");
    } else if (kind == Kind::i8) {
      MULTIPLY("kind::i8", "%0", "");
    } else {
      MULTIPLY("kind::mxf4nvf4.block_scale.block16", "%0", "[%6], [%6 + 4], ");
    }
  }
  __device__ void commit() const {
    asm volatile(
        "tcgen05.commit.cta_group::%2.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 [%0], %1;" ::"r"(
            address_of(barrier)),
        "h"(uint16_t{(1 << kBlocks) - 1}), "n"(kBlocks));
  }
  __device__ void wait() {
    while (!ptx::mbarrier_try_wait_parity(barrier, phase)) {
    }
    phase ^= 1;
  }
};

__device__ uint32_t load_cell(uint32_t address) {
  uint32_t cell = 0;
  asm volatile("tcgen05.ld.sync.aligned.32x32b.x1.b32 {%0}, [%1]; tcgen05.wait::ld.sync.aligned;"
               : "=r"(cell)
               : "r"(address));
  return cell;
}

// Multiplies twice into the same sums. Each block is alone on its SM, so its columns start at 0.
template <int kBlocks>
__global__ void __cluster_dims__(kBlocks) multiply(Job* job, uint32_t columns, bool is_timed) {
  __shared__ alignas(128) Operands own;
  __shared__ uint64_t barrier;
  __shared__ uint32_t base;
  if (threadIdx.x == 0) {
    own = job->operands[blockIdx.x];
    ptx::mbarrier_init(&barrier, 1);
  }
  __syncwarp();
  if (threadIdx.x < 32)
    asm volatile("tcgen05.alloc.cta_group::%1.sync.aligned.shared::cta.b32 [%0], 512;" ::"r"(address_of(&base)),
                 "n"(kBlocks));
  sync_all();
  Cores<kBlocks> cores{&barrier, base};
  const bool leads = threadIdx.x == 0 && blockIdx.x == 0, from_tensor_memory = job->a_in_tensor_memory;
  const uint32_t descriptor = job->descriptor;
  if (leads) {
    asm volatile("tcgen05.cp.cta_group::%2.128x256b [%0], %1;" ::"r"(kColumnOfA), "l"(describe(own.a)), "n"(kBlocks));
    for (uint32_t i = 0; i < 2; ++i)
      asm volatile("tcgen05.cp.cta_group::%2.32x128b.warpx4 [%0], %1;" ::"r"(kColumnOfScales + 4 * i),
                   "l"(describe(own.scales[i], 128)), "n"(kBlocks));
    for (const uint32_t keeps : {0U, 1U}) cores.multiply(job->kind, from_tensor_memory, descriptor, own, keeps);
    cores.commit();
  }
  cores.wait();
  for (uint32_t column = 0; column < columns; ++column)
    job->sums[blockIdx.x][threadIdx.x][column] = load_cell(base + (threadIdx.x / 32 * 32 << 16) + column);
  sync_all();
  if (leads && is_timed) {
    constexpr int kRounds = 64;
    const auto time = [&]<bool kFromTensorMemory>(bool waits_for_each) {
      const long long start = clock64();
#pragma unroll 8
      for (int round = 0; round < kRounds; ++round) {
        cores.multiply(Kind::f16, kFromTensorMemory, descriptor, own, 1);
        if (!waits_for_each) continue;
        cores.commit();
        cores.wait();
      }
      if (!waits_for_each) {
        cores.commit();
        cores.wait();
      }
      return clock64() - start;
    };
    job->cycles[0] =
        (from_tensor_memory ? time.template operator()<true>(true) : time.template operator()<false>(true)) / kRounds;
    job->cycles[1] =
        ((from_tensor_memory ? time.template operator()<true>(false) : time.template operator()<false>(false)) -
         job->cycles[0]) /
        (kRounds - 1);
  }
  __syncwarp();
  sync_all();
  if (threadIdx.x < 32)
    asm volatile("tcgen05.dealloc.cta_group::%1.sync.aligned.b32 %0, 512;" ::"r"(base), "n"(kBlocks));
}

struct Shape {
  Kind kind;
  int blocks, m, n;
  bool a_in_tensor_memory = false;
};

int depth_of(Kind kind) { return kind == Kind::f16 ? 16 : kind == Kind::nvf4 ? 64 : 32; }

// Puts a random element in its place, and returns its value. For f8f6f4, A has 6-bit floats and B 8-bit ones.
float put_element(Kind kind, bool is_a, uint8_t* operand, int line, int k) {
  const int half = depth_of(kind) / 2, code = std::rand() % 64;
  int bits = 128 / half;
  uint32_t raw = code;
  float value = 0;
  if (kind == Kind::f16) {
    raw = __bfloat16_as_ushort(value = static_cast<float>(code - 32) / 4);
  } else if (kind == Kind::i8) {
    raw = static_cast<uint8_t>(code - 32);
    value = static_cast<float>(code - 32);
  } else if (kind == Kind::nvf4) {
    value = __half(__nv_cvt_fp4_to_halfraw(raw %= 16, __NV_E2M1));
  } else if (is_a) {
    bits = 6;
    value = __half(__nv_cvt_fp6_to_halfraw(raw, __NV_E2M3));
  } else {
    value = __half(__nv_cvt_fp8_to_halfraw(raw = 0x30 + code % 32, __NV_E4M3));
  }
  uint8_t* const piece = operand + line / 8 * 256 + k / half * 128 + line % 8 * 16;
  for (int bit = 0, at = k % half * bits; bit < bits; ++bit, ++at) piece[at / 8] |= (raw >> bit & 1U) << at % 8;
  return value;
}

// Each line's values, with their scales.
std::vector<std::vector<float>> fill(Job& job, const Shape& shape, bool is_a) {
  const int lines = is_a ? shape.m : shape.n, each = lines / shape.blocks;
  std::vector<std::vector<float>> values(lines);
  for (int line = 0; line < lines; ++line) {
    Operands& own = job.operands[line / each];
    for (int k = 0; k < depth_of(shape.kind); ++k) {
      values[line].push_back(put_element(shape.kind, is_a, is_a ? own.a : own.b, line % each, k));
      if (shape.kind != Kind::nvf4) continue;
      const int exponent = (line + k / 16 * (is_a ? 1 : 2)) % 3;
      own.scales[is_a ? 0 : 1][line % 32 * 16 + line / 32 * 4 + k / 16] = (7 + exponent) << 3;
      values[line].back() *= static_cast<float>(1 << exponent);
    }
  }
  return values;
}

const Job& check_product(const Shape& shape, bool is_timed = false) {
  static Job* job = nullptr;
  if (job == nullptr) CUDA(cudaMallocHost(&job, sizeof(Job)));
  std::memset(static_cast<void*>(job), 0, sizeof(Job));
  constexpr uint32_t kTypes[] = {1 << 4 | 1 << 7 | 1 << 10, 1 << 4 | 3 << 7, 2 << 4 | 1 << 7 | 1 << 10,
                                 1 << 7 | 1 << 10};
  job->kind = shape.kind;
  job->a_in_tensor_memory = shape.a_in_tensor_memory;
  job->descriptor = kTypes[static_cast<int>(shape.kind)] | shape.n / 8 << 17 | shape.m / 16 << 24;
  const auto a = fill(*job, shape, true), b = fill(*job, shape, false);
  const int rows = shape.m / shape.blocks, columns = shape.blocks == 2 && rows == 64 ? shape.n / 2 : shape.n;
  (shape.blocks == 1 ? multiply<1> : multiply<2>)<<<shape.blocks, kLanes>>>(job, columns, is_timed);
  CUDA(cudaDeviceSynchronize());
  for (int row = 0; row < shape.m && !is_timed; ++row) {
    for (int column = 0; column < shape.n; ++column) {
      float sum = 0;
      for (int k = 0; k < depth_of(shape.kind); ++k) sum += 2 * a[row][k] * b[column][k];
      const int lane = shape.m == 64 ? row / 16 * 32 + row % 16 : row % rows + column / columns * 64;
      const uint32_t cell = job->sums[row / rows][lane][column % columns];
      float found = 0;
      std::memcpy(&found, &cell, sizeof found);
      CHECK((shape.kind == Kind::i8 ? static_cast<float>(static_cast<int>(cell)) : found) == sum);
    }
  }
  return *job;
}

enum class Mistake : uint8_t { none, other_lanes, past_columns, kept_columns, unwritten, not_awaited, odd_count };

// Every block wants all of tensor memory, so those of one SM take turns. It stores cells that hold their own places,
// and loads them in each shape.
__global__ void move_cells(uint32_t* out, Mistake mistake) {
  __shared__ uint32_t base;
  __shared__ alignas(128) uint8_t zeros[4096];
  for (uint32_t i = threadIdx.x; i < sizeof zeros; i += blockDim.x) zeros[i] = 0;
  const uint32_t columns = mistake == Mistake::odd_count ? 96 : mistake == Mistake::past_columns ? 32 : 512;
  asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;" ::"r"(address_of(&base)),
               "r"(columns));
  __syncwarp();
  for (uint32_t column = 0; column < 16; ++column)
    asm volatile("tcgen05.st.sync.aligned.32x32b.x1.b32 [%0], {%1};" ::"r"(base + column),
                 "r"(threadIdx.x << 8 | column));
  asm volatile("tcgen05.wait::st.sync.aligned;");
  if (mistake == Mistake::other_lanes) load_cell(base + (32 << 16));
  if (mistake == Mistake::past_columns || mistake == Mistake::unwritten) load_cell(base + 32);
  if (mistake == Mistake::not_awaited && threadIdx.x == 0)
    asm volatile("tcgen05.cp.cta_group::1.128x256b [%0], %1;" ::"r"(base), "l"(describe(zeros)));
  __syncwarp();
  uint32_t* const own = out + 20 * (blockIdx.x * blockDim.x + threadIdx.x);
#define LOAD(shape, i, more)                                                           \
  asm volatile("tcgen05.ld.sync.aligned." shape ".b32 {%0, %1, %2, %3}, [%4]" more ";" \
               : "=r"(own[i]), "=r"(own[i + 1]), "=r"(own[i + 2]), "=r"(own[i + 3])    \
               : "r"(base))
  LOAD("16x64b.x4", 0, "");
  LOAD("16x128b.x2", 4, "");
  LOAD("16x256b.x1", 8, "");
  LOAD("16x32bx2.x4", 12, ", 8");
  LOAD("32x32b.x4.pack::16b", 16, "");
  if (mistake != Mistake::kept_columns)
    asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;" ::"r"(base), "r"(columns));
}

void check_moves(Mistake mistake) {
  constexpr int kBlocks = 400;
  uint32_t* out = nullptr;
  CUDA(cudaMallocHost(&out, sizeof(uint32_t) * kBlocks * 32 * 20));
  move_cells<<<kBlocks, 32>>>(out, mistake);
  CUDA(cudaDeviceSynchronize());
  // The lanes and columns that thread 22 has in the manual's figures.
  constexpr uint32_t kCells[] = {0x501, 0x503, 0x505,      0x507,      0x502,      0xd02,     0x506,
                                 0xd06, 0x504, 0x505,      0xd04,      0xd05,      0x608,     0x609,
                                 0x60a, 0x60b, 0x16011600, 0x16031602, 0x16051604, 0x16071606};
  for (int block = 0; block < kBlocks; ++block)
    CHECK(std::memcmp(out + 20 * (block * 32 + 22), kCells, sizeof kCells) == 0);
  CUDA(cudaFreeHost(out));
}

// Blocks take the work of those that have not started. The first also times a request.
__global__ void take_others_work(int* visits, long long* cycles) {
  __shared__ uint4 answer;
  __shared__ uint64_t barrier;
  ptx::mbarrier_init(&barrier, 1);
  atomicAdd(&visits[0], 1);
  for (uint32_t block = blockIdx.x, phase = 0;; phase ^= 1) {
    atomicAdd(&visits[1 + block], 1);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &barrier, sizeof answer);
    const long long start = clock64();
    ptx::clusterlaunchcontrol_try_cancel(&answer, &barrier);
    while (!ptx::mbarrier_try_wait_parity(&barrier, phase)) {
    }
    const long long end = clock64();
    if (blockIdx.x == 0) *cycles = end - start;
    if (!ptx::clusterlaunchcontrol_query_cancel_is_canceled(answer)) return;
    block = ptx::clusterlaunchcontrol_query_cancel_get_first_ctaid_x<uint32_t>(answer);
  }
}

long long check_launch_control() {
  constexpr int kBlocks = 2000, kWholeSm = 200 << 10;
  int* visits = nullptr;
  long long* cycles = nullptr;
  CUDA(cudaMallocManaged(&visits, sizeof(int) * (1 + kBlocks)));
  CUDA(cudaMallocManaged(&cycles, sizeof *cycles));
  CUDA(cudaMemset(visits, 0, sizeof(int) * (1 + kBlocks)));
  CUDA(cudaFuncSetAttribute(take_others_work, cudaFuncAttributeMaxDynamicSharedMemorySize, kWholeSm));
  take_others_work<<<kBlocks, 1, kWholeSm>>>(visits, cycles);
  CUDA(cudaDeviceSynchronize());
  CHECK(visits[0] <= 148);
  for (int block = 0; block < kBlocks; ++block) CHECK(visits[1 + block] == 1);
  const long long taken = *cycles;
  CUDA(cudaFree(visits));
  CUDA(cudaFree(cycles));
  return taken;
}

// Each load waits for the one before.
__global__ void chase_cells(long long* cycles) {
  constexpr int kRounds = 64;
  __shared__ uint32_t base;
  asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], 64;" ::"r"(address_of(&base)));
  __syncwarp();
  uint32_t address = base;
#define CHASE(index, count, others)                                                        \
  cycles[index] = -clock64();                                                              \
  _Pragma("unroll") for (int round = 0; round < kRounds; ++round) {                        \
    asm volatile("{.reg .b32 t, u; tcgen05.ld.sync.aligned.32x32b." count ".b32 {t" others \
                 "}, [%0]; tcgen05.wait::ld.sync.aligned;}" ::"r"(address));               \
  }                                                                                        \
  cycles[index] = (cycles[index] + clock64()) / kRounds
#define SEVEN ", u, u, u, u, u, u, u"
#define THIRTY_ONE SEVEN ", u" SEVEN ", u" SEVEN ", u" SEVEN
  CHASE(0, "x1", "");
  CHASE(1, "x8", SEVEN);
  CHASE(2, "x32", THIRTY_ONE);
  CHASE(3, "x64", THIRTY_ONE ", u" THIRTY_ONE);
  asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, 64;" ::"r"(base));
}

void print_times() {
  for (const int n : {64, 128, 256}) {
    for (const Shape& shape :
         {Shape{Kind::f16, 1, 64, n}, {Kind::f16, 1, 128, n}, {Kind::f16, 1, 128, n, true}, {Kind::f16, 2, 256, n}}) {
      const Job& job = check_product(shape, true);
      const char* const source = shape.a_in_tensor_memory ? "ts" : "ss";
      std::printf("latency_%s_%dx%d %lld\ninterval_%s_%dx%d %lld\n", source, shape.m, n, job.cycles[0], source, shape.m,
                  n, job.cycles[1]);
    }
  }
  long long* cycles = nullptr;
  long long found[4]{};
  CUDA(cudaMalloc(&cycles, sizeof found));
  chase_cells<<<1, 32>>>(cycles);
  CUDA(cudaMemcpy(found, cycles, sizeof found, cudaMemcpyDeviceToHost));
  std::printf("load_1 %lld\nload_8 %lld\nload_32 %lld\nload_64 %lld\n", found[0], found[1], found[2], found[3]);
  std::printf("cancel %lld\n", check_launch_control());
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const std::string scene = arguments[1];
  if (scene == "times") {
    print_times();
    return 0;
  }
  if (scene == "right") {
    for (const Shape& shape : {Shape{Kind::f16, 1, 128, 256},
                               {Kind::f16, 1, 64, 24},
                               {Kind::f16, 1, 128, 64, true},
                               {Kind::f16, 2, 256, 96},
                               {Kind::f16, 2, 128, 64},
                               {Kind::f8f6f4, 1, 128, 40},
                               {Kind::i8, 2, 256, 32},
                               {Kind::nvf4, 1, 128, 128}})
      check_product(shape);
    check_launch_control();
  }
  int mistake = 0;
  for (const char* name :
       {"right", "other_lanes", "past_columns", "kept_columns", "unwritten", "not_awaited", "odd_count"}) {
    if (scene == name) check_moves(static_cast<Mistake>(mistake));
    ++mistake;
  }
  std::puts("PASS");
}
