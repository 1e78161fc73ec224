// Collectives, in two of the protocols that NCCL's manual names, LL and Simple. In each step a channel takes a piece
// from the GPU before it, may add its own input, and stores the result in its output, in the next GPU's mailbox, or in
// both.
#include "frontend/stand_ins/kernels/collective.h"

namespace {

using namespace warpsim;
using Arguments = CollectiveArguments;

enum Part : unsigned { kReceives = 1, kReads = 2, kWrites = 4, kSends = 8 };

// A library's kernel finds its connections by following pointers. Fitted: the least time of an all-reduce on two H100s.
constexpr int kTripsToSetUp = 4;
constexpr unsigned kLineUnits = 8;
constexpr unsigned kTail = 0, kHead = kLineUnits, kState = 2 * kLineUnits;  // in a channel's header

__device__ uint4 load_volatile(const uint4* from) {
  uint4 v;
  asm volatile("ld.volatile.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
               : "l"(from));
  return v;
}

__device__ void store_volatile(uint4* to, uint4 v) {
  asm volatile("st.volatile.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w));
}

__device__ volatile unsigned& counter(uint4* unit) { return *reinterpret_cast<volatile unsigned*>(unit); }

__device__ unsigned add(unsigned a, unsigned b) { return __float_as_uint(__uint_as_float(a) + __uint_as_float(b)); }
__device__ uint4 add(uint4 a, uint4 b) { return {add(a.x, b.x), add(a.y, b.y), add(a.z, b.z), add(a.w, b.w)}; }

// One step's piece. Places past the end of an operand, which rounding makes, fall on its last unit.
struct Piece {
  unsigned parts, units;
  const uint4 *input, *inbox;
  uint4 *output, *outbox;
  unsigned last_input, last_output;
  unsigned flag_in, flag_out;
};

// Half of every store is flags, so data can be used the moment that it lands.
struct LowLatency {
  static constexpr bool kPosts = false;

  static __device__ void move(const Piece& p) {
    for (unsigned i = threadIdx.x; i < 2 * p.units; i += blockDim.x) {
      uint2 sum{};
      if (p.parts & kReads) sum = reinterpret_cast<const uint2*>(p.input)[min(i, 2 * p.last_input)];
      if (p.parts & kReceives) {
        // The input is zeros here. Adding it to the address makes polling start only once it has come.
        uint4 got;
        do got = load_volatile(p.inbox + i + sum.x);
        while (got.y != p.flag_in || got.w != p.flag_in);
        sum = {add(sum.x, got.x), add(sum.y, got.z)};
      }
      if (p.parts & kSends) store_volatile(p.outbox + i, {sum.x, p.flag_out, sum.y, p.flag_out});
      if (p.parts & kWrites) reinterpret_cast<uint2*>(p.output)[min(i, 2 * p.last_output)] = sum;
    }
  }
};

// Plain data, and after a fence a counter that says that it is there.
struct Simple {
  static constexpr bool kPosts = true;
  static constexpr unsigned kUnroll = 8;

  static __device__ void move(const Piece& p) {
    for (unsigned first = threadIdx.x; first < p.units; first += kUnroll * blockDim.x) {
      uint4 sum[kUnroll]{};
      const auto for_each = [&](Part part, auto action) {
        if ((p.parts & part) == 0) return;
        for (unsigned u = 0; u < kUnroll; ++u) {
          if (const unsigned i = first + u * blockDim.x; i < p.units) action(sum[u], i);
        }
      };
      for_each(kReads, [&](uint4& v, unsigned i) { v = p.input[min(i, p.last_input)]; });
      for_each(kReceives, [&](uint4& v, unsigned i) { v = add(v, __ldcg(p.inbox + i)); });
      for_each(kSends, [&](uint4& v, unsigned i) { p.outbox[i] = v; });
      for_each(kWrites, [&](uint4& v, unsigned i) { p.output[min(i, p.last_output)] = v; });
    }
  }
};

__device__ unsigned count_steps(const Arguments& a) {
  return a.pattern == CollectivePattern::all_reduce ? 2 * a.ranks - 1
         : a.pattern < CollectivePattern::broadcast ? a.ranks
                                                    : 1;
}

__device__ unsigned parts_of(const Arguments& a, unsigned step, unsigned steps) {
  if (a.pattern == CollectivePattern::exchange) return blockIdx.x % 2 == 0 ? kReads | kSends : kReceives | kWrites;
  const bool is_chain = a.pattern >= CollectivePattern::broadcast;
  const unsigned place = is_chain ? a.member : step, last = (is_chain ? a.members : steps) - 1;
  // Inputs are added up to here, and outputs are written from here on.
  const unsigned turn = a.pattern == CollectivePattern::all_reduce ? a.ranks - 1
                        : a.pattern == CollectivePattern::reduce_scatter || a.pattern == CollectivePattern::reduce
                            ? last
                            : 0;
  return (place != 0 ? kReceives : 0) | (place <= turn ? kReads : 0) | (place >= turn ? kWrites : 0) |
         (place != last ? kSends : 0);
}

template <class Protocol>
__device__ void run(const Arguments& a) {
  const auto operand = [&](unsigned member, Arguments::Operand which) {
    return reinterpret_cast<uint4*>(a.first_operand +
                                    (member % a.members * Arguments::kOperands + which) * a.operand_stride);
  };
  const unsigned pair = a.pattern == CollectivePattern::exchange ? 2 : 1, channel = blockIdx.x / pair,
                 channels = gridDim.x / pair;
  const unsigned own_part = channel * (Arguments::kHeaderUnits + Arguments::kSlots * a.slot_units);
  uint4* const own = operand(a.member, Arguments::kMailbox) + own_part;
  uint4* const next = operand(a.member + 1, Arguments::kMailbox) + own_part;
  uint4* const previous = operand(a.member + a.members - 1, Arguments::kMailbox) + own_part;
  const uint4* const input = operand(a.member, Arguments::kInput);
  uint4* const output = operand(a.member, Arguments::kOutput);

  // The memory holds zeros, which the compiler cannot know.
  __shared__ unsigned first_step;
  if (threadIdx.x == 0) {
    unsigned found = 0;
    for (int trip = 0; trip < kTripsToSetUp; ++trip) found = counter(own + kState + trip * kLineUnits + found);
    first_step = found;
  }
  __syncthreads();

  const unsigned steps = count_steps(a);
  unsigned received = first_step, sent = first_step, freed = first_step;
  for (unsigned done = 0; done < a.units; done += a.round_units) {
    for (unsigned step = 0; step < steps; ++step) {
      const unsigned parts = parts_of(a, step, steps);
      if (threadIdx.x == 0 && parts & kSends) {
        while (sent - freed >= Arguments::kSlots) freed = counter(own + kHead);
      }
      if (Protocol::kPosts && threadIdx.x == 32 && parts & kReceives) {
        while (counter(own + kTail) <= received) continue;
      }
      __syncthreads();

      const auto place_in = [&](unsigned operand_units, bool has_one_share) {
        const unsigned share = has_one_share ? 0 : (a.member + step) % a.ranks;
        return min((share * channels + channel) * a.units + done, operand_units - 1);
      };
      const bool is_ring = a.pattern < CollectivePattern::broadcast;
      const unsigned from = place_in(a.input_units, !is_ring || a.pattern == CollectivePattern::all_gather);
      const unsigned to = place_in(a.output_units, !is_ring || a.pattern == CollectivePattern::reduce_scatter);
      const auto slot = [&](unsigned count) {
        return Arguments::kHeaderUnits + count % Arguments::kSlots * a.slot_units;
      };
      Protocol::move({parts, min(a.round_units, a.units - done), input + from, own + slot(received), output + to,
                      next + slot(sent), a.input_units - 1 - from, a.output_units - 1 - to, received + 1, sent + 1});
      received += parts & kReceives ? 1 : 0;
      sent += parts & kSends ? 1 : 0;

      if (Protocol::kPosts && parts & kSends) __threadfence_system();
      if (Protocol::kPosts || parts & kReceives) __syncthreads();
      // The model's fences stop at the GPU's edge. One for the whole system also flushes the links, as this read does.
      if (Protocol::kPosts && threadIdx.x == 0 && parts & kSends) counter(next + kTail) = sent + counter(next + kState);
      if (threadIdx.x == 0 && parts & kReceives) counter(previous + kHead) = received;
    }
  }
}

}  // namespace

extern "C" __global__ __launch_bounds__(512) void nccl_ll(Arguments a) { run<LowLatency>(a); }
extern "C" __global__ __launch_bounds__(512) void nccl_simple(Arguments a) { run<Simple>(a); }
