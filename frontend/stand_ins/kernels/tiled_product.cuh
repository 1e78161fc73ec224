// Products whose blocks copy tiles into a ring of stages in shared memory, and multiply from there with mma or with
// plain multiply-adds. Only time is wanted of them, so a tile lies in shared memory in the order in which it was
// copied: that has no bank conflicts, just as a swizzled layout has none.
#pragma once

#include "frontend/stand_ins/kernels/product_common.cuh"
#include "frontend/stand_ins/kernels/product_tiles.h"

namespace warpsim::product {

WARPSIM_INLINE double as_double(const uint32_t* words) { return __hiloint2double(words[1], words[0]); }

// A Math multiplies a warp's kRows by kColumns, by kDepthBytes along k. Its Fragments are the operands of that.

template <int kRows, int kColumns, class Element, int kStoredBytes>
struct PlainMath {
  static constexpr int kElementBytes = kStoredBytes, kDepthBytes = kStoredBytes, kBytes = sizeof(Element);
  static constexpr int kLaneRows = kRows >= kColumns ? kRows / 8 : kRows / 4,
                       kLaneColumns = kRows * kColumns / 32 / kLaneRows;
  static constexpr int kSums = kLaneRows * kLaneColumns;
  static constexpr int kPacketBytes = kStoredBytes;
  static constexpr int kPasses = kLaneRows > kLaneColumns ? kLaneRows : kLaneColumns;  // of the epilogue
  using Sum = Element;

  struct Fragments {
    Packet<16> a[kLaneRows * kBytes / 16];
    Packet<16> b[kLaneColumns * kBytes / 16];

    // Lanes of one row, or of one column, read the same values.
    WARPSIM_INLINE void load(uint32_t stage, uint32_t lane) {
#pragma unroll
      for (int i = 0; i < kLaneRows * kBytes / 16; ++i) a[i].load_shared(stage + lane / 2 % 8 * 16 + 128 * i);
#pragma unroll
      for (int i = 0; i < kLaneColumns * kBytes / 16; ++i)
        b[i].load_shared(stage + (lane / 16 * 2 + lane % 2) * 16 + 64 * i);
    }
  };

  WARPSIM_INLINE static void multiply(Sum (&sums)[kSums], const Fragments& f) {
    const auto element = [](const Packet<16>* packets, int i) -> Sum {
      const uint32_t* words = packets[i * kBytes / 16].w + i * kBytes / 4 % 4;
      if constexpr (kBytes == 8) return as_double(words);
      return __uint_as_float(*words);
    };
    // Back and forth, so that each multiply-add has an operand of the one before.
#pragma unroll
    for (int i = 0; i < kLaneRows * kLaneColumns; ++i) {
      const int row = i / kLaneColumns, column = row % 2 == 0 ? i % kLaneColumns : kLaneColumns - 1 - i % kLaneColumns;
      sums[row * kLaneColumns + column] =
          fma(element(f.a, row), element(f.b, column), sums[row * kLaneColumns + column]);
    }
  }
};

// `Mma::run` adds to 16 rows by 16 columns, from four words of each operand.
template <int kRows, int kColumns, class Mma>
struct TensorMath {
  static constexpr int kElementBytes = Mma::kElementBytes, kDepthBytes = 32;
  static constexpr int kSums = kRows * kColumns / 32;
  // A thread copies a whole row of one of ldmatrix's matrices, however small its accesses must be.
  static constexpr int kPacketBytes = kElementBytes == 8 ? 8 : 16;
  static constexpr int kPasses = kRows / 8;
  using Sum = typename Mma::Sum;

  struct Fragments {
    Packet<16> a[kRows / 16];
    Packet<16> b[kColumns / 16];

    WARPSIM_INLINE void load(uint32_t stage, uint32_t lane) {
#pragma unroll
      for (Packet<16>& rows : a) load_matrices(rows, stage + 16 * lane);
#pragma unroll
      for (Packet<16>& columns : b) load_matrices(columns, stage + 16 * lane);
    }
  };

  WARPSIM_INLINE static void load_matrices(Packet<16>& to, uint32_t address) {
    if constexpr (!Mma::kHasLdmatrix) return to.load_shared(address);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to.w[0]), "=r"(to.w[1]), "=r"(to.w[2]), "=r"(to.w[3])
                 : "r"(address));
  }

  // The tensor cores cut a float to tf32, so a library first adds half of the last place that they keep.
  template <int kCount>
  WARPSIM_INLINE static void round_to_tf32(Packet<16> (&packets)[kCount]) {
#pragma unroll
    for (int i = 0; i < 4 * kCount; ++i) {
      uint32_t& word = packets[i / 4].w[i % 4];
      asm("{.reg .pred finite; .reg .f32 size; abs.f32 size, %1; setp.lt.f32 finite, size, 0f7f800000;"
          "@finite add.u32 %0, %0, 0x1000;}"
          : "+r"(word)
          : "f"(__uint_as_float(word)));
    }
  }

  WARPSIM_INLINE static void multiply(Sum (&sums)[kSums], Fragments& f) {
    if constexpr (kElementBytes == 4) {
      round_to_tf32(f.a);
      round_to_tf32(f.b);
    }
#pragma unroll
    for (int row = 0; row < kRows / 16; ++row) {
#pragma unroll
      for (int column = 0; column < kColumns / 16; ++column)
        Mma::run(&sums[(row * kColumns / 16 + column) * 8], f.a[row].w, f.b[column].w);
    }
  }
};

template <int kRows, int kColumns>
using fma_f16 = PlainMath<kRows, kColumns, float, 2>;
template <int kRows, int kColumns>
using fma_f32 = PlainMath<kRows, kColumns, float, 4>;
template <int kRows, int kColumns>
using fma_f64 = PlainMath<kRows, kColumns, double, 8>;

// Names a TensorMath, given the body of its Mma::run.
#define WARPSIM_TENSOR_MATH(name, element_bytes, SumType, has_ldmatrix, ...)                     \
  struct name##_tile {                                                                           \
    static constexpr int kElementBytes = element_bytes;                                          \
    using Sum = SumType;                                                                         \
    static constexpr bool kHasLdmatrix = has_ldmatrix;                                           \
    WARPSIM_INLINE static void run(Sum* d, const uint32_t* a, const uint32_t* b) { __VA_ARGS__ } \
  };                                                                                             \
  template <int kRows, int kColumns>                                                             \
  using name = TensorMath<kRows, kColumns, name##_tile>

// One thread's part in copying an operand's tile of kExtent by kStepBytes. It has packets of kBytes, each of which it
// reads kCopyBytes at a time.
template <int kExtent, int kStepBytes, int kElementBytes, int kBytes, int kCopyBytes, int kThreads>
class TileCopy {
 public:
  static constexpr int kTileBytes = kExtent * kStepBytes, kPackets = kTileBytes / kBytes / kThreads;
  static constexpr int kCopies = kBytes / kCopyBytes;
  static_assert(kPackets * kBytes * kThreads == kTileBytes);

  WARPSIM_INLINE TileCopy(const Matrix& from, uint32_t matrix, uint32_t tile, uint32_t first_step) {
    constexpr uint32_t kStepElements = kStepBytes / kElementBytes, kExtentBytes = kExtent * kElementBytes;
    constexpr uint32_t kAlongK = kStepBytes / kBytes, kAcrossK = kExtentBytes / kBytes;
    static_assert(kAlongK <= kThreads && kAcrossK <= kThreads);
    const bool along_k = from.lines_run_along_k;
    byte_step_ = along_k ? kStepBytes : 0;
    line_step_ = along_k ? 0 : kStepElements;
    lines_between_ = along_k ? kThreads / kAlongK : kThreads / kAcrossK;
    const uint32_t byte = along_k ? first_step * kStepBytes + threadIdx.x % kAlongK * kBytes
                                  : tile * kExtentBytes + threadIdx.x % kAcrossK * kBytes;
    const uint32_t line =
        along_k ? tile * kExtent + threadIdx.x / kAlongK : first_step * kStepElements + threadIdx.x / kAcrossK;
    bytes_left_ = from.line_bytes - byte;
    lines_left_ = from.lines - line;
    address_ = from.address + matrix * from.batch_pitch + line * from.pitch + byte;
    between_ = lines_between_ * from.pitch;
    step_ = byte_step_ + line_step_ * from.pitch;
  }

  WARPSIM_INLINE void copy_async(uint32_t to, bool is_wanted) {
    for_each_copy(is_wanted, [to](int packet, int copy, bool is_inside, uint64_t from) {
      asm volatile(
          "{.reg .pred inside; setp.ne.u32 inside, %2, 0; @inside cp.async.c%4.shared.global [%0], [%1], %3;}" ::"r"(
              to + (threadIdx.x + packet * kThreads) * kBytes + copy * kCopyBytes),
          "l"(from), "r"(is_inside ? 1 : 0), "n"(kCopyBytes), "C"(kLevel));
    });
  }

  // Without cp.async, or with copies too small for it, a tile passes through registers.
  WARPSIM_INLINE void load(bool is_wanted) {
    for_each_copy(is_wanted, [this](int packet, int copy, bool is_inside, uint64_t from) {
      parts_[packet][copy].load_if(is_inside, from);
    });
  }
  WARPSIM_INLINE void store(uint32_t to) const {
#pragma unroll
    for (int i = 0; i < kPackets; ++i) {
      const auto& parts = parts_[i];
      Packet<kBytes> packet;
#pragma unroll
      for (int word = 0; word < (kBytes + 3) / 4; ++word) {
        if constexpr (kCopyBytes == 2 && kCopies > 1) {
          packet.w[word] = __byte_perm(parts[2 * word].w[0], parts[2 * word + 1].w[0], 0x5410);
        } else {
          packet.w[word] = parts[4 * word / kCopyBytes].w[4 * word % kCopyBytes / 4];
        }
      }
      packet.store_shared(to + (threadIdx.x + i * kThreads) * kBytes / 4 * 4);
    }
  }

 private:
  static constexpr char kLevel[] = {kCopyBytes == 16 ? 'g' : 'a', 0};

  // Then it moves on to the next step.
  template <class Copy>
  WARPSIM_INLINE void for_each_copy(bool is_wanted, Copy copy_one) {
    uint64_t from = address_;
#pragma unroll
    for (int packet = 0; packet < kPackets; ++packet, from += between_) {
#pragma unroll
      for (int copy = 0; copy < kCopies; ++copy) {
        const int lines = is_wanted && bytes_left_ > copy * kCopyBytes ? lines_left_ : 0;
        copy_one(packet, copy, packet * lines_between_ < lines, from + copy * kCopyBytes);
      }
    }
    address_ += step_;
    bytes_left_ -= byte_step_;
    lines_left_ -= line_step_;
  }

  uint64_t address_;
  uint64_t between_;
  uint64_t step_;
  int lines_between_;
  int byte_step_;
  int line_step_;
  int bytes_left_;
  int lines_left_;
  Packet<kCopyBytes> parts_[kPackets][kCopies];
};

// Stores some columns of a tile of D from shared memory, with neighbouring threads at neighbouring addresses.
template <int kBytes>
WARPSIM_INLINE void store_columns(const Tiled& p, const Tile& tile, uint32_t rows, uint32_t first_line,
                                  uint32_t columns, uint32_t threads) {
  constexpr int kAtOnce = kBytes >= 8 ? 2 : 4;
  const uint32_t along = rows * p.d_element_bytes / kBytes, along_log2 = 31 - __clz(along);
  const uint64_t corner = p.d.address + tile.result * p.d.batch_pitch;
#pragma unroll 1
  for (uint32_t first = threadIdx.x; first < along * columns; first += kAtOnce * threads) {
    Packet<kBytes> sums[kAtOnce], others[kAtOnce];
    uint64_t to[kAtOnce];
    bool inside[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      const uint32_t index = first + i * threads, column = index >> along_log2;
      const uint32_t byte = (tile.row * along + (index & (along - 1))) * kBytes, line = first_line + column;
      inside[i] = column < columns && line < p.d.lines && byte < p.d.line_bytes;
      to[i] = corner + line * p.d.pitch + byte;
      sums[i].load_shared(shared_base() + (threadIdx.x + i % 2 * threads) * (kBytes < 4 ? 4 : kBytes));
      others[i].load_if(inside[i] && p.epilogue.reads_c, to[i]);
    }
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
#pragma unroll
      for (int word = 0; word < (kBytes + 3) / 4; ++word)
        sums[i].w[word] = __float_as_uint(__uint_as_float(sums[i].w[word]) + __uint_as_float(others[i].w[word]));
      if (inside[i]) sums[i].store(to[i]);
      if (inside[i] && p.epilogue.has_auxiliary) sums[i].store(to[i]);
    }
  }
}

template <class Math, int kRows, int kColumns, int kWarps, int kStepBytes, int kCopyBytes, int kStages>
class TiledProduct {
 public:
  WARPSIM_INLINE explicit TiledProduct(const Tiled& p)
      : p_(p),
        tile_(p.order, blockIdx.x),
        a_(p.left, tile_.matrix, tile_.row, tile_.slice * p.steps_between_slices),
        b_(p.right, tile_.matrix, tile_.column, tile_.slice * p.steps_between_slices) {}

  WARPSIM_INLINE void run() {
    Sums sums;  // as a member, nvcc would put it in local memory
#pragma unroll
    for (int i = 0; i < Math::kSums; ++i) sums[i] = 0;
    if constexpr (kIsAsync) {
      multiply_from_ring(sums);
    } else {
      multiply_through_registers(sums);
    }
    finish(sums);
  }

 private:
  static constexpr int kThreads = 32 * kWarps, kParts = kStepBytes / Math::kDepthBytes;
  using Sum = typename Math::Sum;
  using Sums = Sum[Math::kSums];
  static constexpr int kPasses = Math::kPasses;
  static constexpr bool kIsAsync = kStages > 2;
  static constexpr int kStageBytes = (kRows + kColumns) * kStepBytes;
  template <int kExtent>
  using Copy = TileCopy<kExtent, kStepBytes, Math::kElementBytes, Math::kPacketBytes, kCopyBytes, kThreads>;

  WARPSIM_INLINE uint32_t next_stage(uint32_t stage) const {
    return stage + kStageBytes == shared_base() + kStages * kStageBytes ? shared_base() : stage + kStageBytes;
  }

  WARPSIM_INLINE void copy_step(uint32_t& stage, bool is_wanted) {
    a_.copy_async(stage, is_wanted);
    b_.copy_async(stage + kRows * kStepBytes, is_wanted);
    asm volatile("cp.async.commit_group;");
    stage = next_stage(stage);
  }

  // The oldest copy that is still in flight is that of the next step.
  WARPSIM_INLINE void await_next_step() const {
    asm volatile("cp.async.wait_group %0;" ::"n"(kStages - 2));
    __syncthreads();
  }

  // Each part's fragments are loaded while the part before is multiplied.
  template <class Begin, class End>
  WARPSIM_INLINE void multiply(Sums& sums, Begin begin_step, End end_step) {
    typename Math::Fragments fragments[2];
    uint32_t stage = shared_base();
    fragments[0].load(stage, threadIdx.x % 32);
#pragma unroll 1
    for (uint32_t step = 0; step < p_.steps; ++step) {
#pragma unroll
      for (int part = 0; part < kParts; ++part) {
        if (part == kParts - 1) {
          end_step();
          stage = next_stage(stage);
        }
        fragments[(part + 1) % 2].load(stage, threadIdx.x % 32);
        if (part == 0) begin_step(step);
        Math::multiply(sums, fragments[part % 2]);
      }
    }
  }

  WARPSIM_INLINE void multiply_from_ring(Sums& sums) {
    uint32_t filling = shared_base();
#pragma unroll
    for (uint32_t step = 0; step + 1 < kStages; ++step) copy_step(filling, step < p_.steps);
    await_next_step();
    multiply(sums, [&](uint32_t step) { copy_step(filling, step + kStages <= p_.steps); }, [&] { await_next_step(); });
  }

  WARPSIM_INLINE void multiply_through_registers(Sums& sums) {
    uint32_t filling = shared_base();
    const auto load = [&](bool is_wanted) {
      a_.load(is_wanted);
      b_.load(is_wanted);
    };
    const auto store = [&] {
      a_.store(filling);
      b_.store(filling + kRows * kStepBytes);
      filling = next_stage(filling);
      __syncthreads();
    };
    load(true);
    store();
    multiply(sums, [&](uint32_t step) { load(step + 1 < p_.steps); }, store);
  }

  // The sums go through shared memory, to be stored in whole lines. There is room for only some of them in each pass.
  WARPSIM_INLINE void finish(Sums& sums) {
    Packet<4> bias;
    bias.load_if(p_.epilogue.adds_bias, p_.bias + 4 * (threadIdx.x % 32));
    const Sum alpha = __uint_as_float(p_.steps);  // any value that nvcc cannot know
#pragma unroll
    for (int i = 0; i < Math::kSums; ++i) sums[i] = fma(sums[i], alpha, Sum{__uint_as_float(bias.w[0])});
    if (sizeof(Sum) == 4 && p_.epilogue.has_gelu) {
#pragma unroll
      for (int i = 0; i < Math::kSums; ++i) sums[i] = gelu(sums[i]);
    }
    Tile tile = tile_;
    if (p_.d_is_transposed) tile.row = tile_.column, tile.column = tile_.row;
    const uint32_t rows = p_.d_is_transposed ? kColumns : kRows, columns = (kRows + kColumns - rows) / kPasses;
#pragma unroll 1
    for (uint32_t pass = 0; pass < kPasses; ++pass) {
      __syncthreads();
#pragma unroll
      for (uint32_t own = 0; own < kPasses; ++own) {
        if (own == pass) put(sums + own * Math::kSums / kPasses);
      }
      __syncthreads();
      const uint32_t line = (tile.column * kPasses + pass) * columns, bytes = p_.d_access_bytes;
      if (bytes == 16) {
        store_columns<16>(p_, tile, rows, line, columns, kThreads);
      } else if (bytes == 4) {
        store_columns<4>(p_, tile, rows, line, columns, kThreads);
      } else if (bytes == 8) {
        store_columns<8>(p_, tile, rows, line, columns, kThreads);
      } else if (bytes == 2) {
        store_columns<2>(p_, tile, rows, line, columns, kThreads);
      } else {
        store_columns<1>(p_, tile, rows, line, columns, kThreads);
      }
    }
  }

  WARPSIM_INLINE static void put(const Sum* sums) {
    const uint32_t to = shared_base() + 8 * threadIdx.x;
#pragma unroll
    for (int i = 0; i < Math::kSums / kPasses; i += 8 / sizeof(Sum)) {
      if constexpr (sizeof(Sum) == 8) {
        asm volatile("st.shared.f64 [%0], %1;" ::"r"(to), "d"(sums[i]));
      } else {
        asm volatile("st.shared.v2.f32 [%0], {%1, %2};" ::"r"(to), "f"(sums[i]), "f"(sums[i + 1]));
      }
    }
  }

  const Tiled& p_;
  const Tile tile_;
  Copy<kRows> a_;
  Copy<kColumns> b_;
};

// A module names each of its kinds of math as a template of the warp's rows and columns, and lists its kernels with
// this.
#define WARPSIM_TILED_KERNEL(math, rows, columns, warp_rows, warp_columns, step_bytes, copy_bytes, stages)        \
  extern "C" __global__ void __launch_bounds__((rows) / (warp_rows) * (columns) / (warp_columns) * 32)            \
      gemm_##math##_##rows##x##columns##_align##copy_bytes(const __grid_constant__ Tiled p) {                     \
    TiledProduct<math<warp_rows, warp_columns>, rows, columns, (rows) / (warp_rows) * (columns) / (warp_columns), \
                 step_bytes, copy_bytes, stages>(p)                                                               \
        .run();                                                                                                   \
  }

}  // namespace warpsim::product
