#include "frontend/calibrate/power_loads.h"

#include <fmt/core.h>

#include "frontend/device/simulated_device.h"
#include "frontend/workload/contents.h"
#include "sim/power/events.h"

namespace warpsim {
namespace {

using ptx::Type;

constexpr u32 kLoadThreads = 512, kRowBytes = 16 * kLoadThreads;  // a row is a vector for each thread of a block
constexpr u64 kSmallInputBytes = 256 * kKiB, kLargestInputBytes = 512 * kMiB;
constexpr u32 kEmptyBlocksARound = 1024;

std::string vector_of(u32 index) {
  return fmt::format("{{%x{}, %x{}, %x{}, %x{}}}", 4 * index, 4 * index + 1, 4 * index + 2, 4 * index + 3);
}

// Each of the first registers gets a value of the input.
std::string take_inputs(u32 vectors) {
  return "mad.wide.u32 %y63, %thread, 16, %data;" + repeated(vectors, [](u32 i) {
           return fmt::format("ld.global.v4.b32 {}, [%y63+{}];", vector_of(i), i * kRowBytes);
         });
}

std::string keep_registers(u32 count) {
  return repeated(count / 2,
                  [](u32 i) { return fmt::format("lop3.b32 %keep, %keep, %x{}, %x{}, 0x96;", 2 * i, 2 * i + 1); });
}

// Undamped oscillators, whose values neither settle nor grow: x += k v, then v -= k x.
TimedLoop oscillators(std::string_view type, std::string_view sign_bits) {
  const bool is_wide = type == "f64";
  const char file = is_wide ? 'y' : 'x';
  TimedLoop loop{take_inputs(is_wide ? 12 : 6), "", keep_registers(16)};
  if (is_wide) {
    loop.setup += repeated(24, [](u32 i) { return fmt::format("mov.b64 %y{}, {{%x{}, %x{}}};", i, 2 * i, 2 * i + 1); });
    loop.finish = repeated(16, [](u32 i) { return fmt::format("mov.b64 {{%x62, %x{}}}, %y{};", i, i); }) + loop.finish;
  }
  loop.setup += repeated(8, [&](u32 i) {
    return fmt::format("xor.b{} %{}{}, %{}{}, {};", is_wide ? 64 : 32, file, 24 + i, file, 16 + i, sign_bits);
  });
  loop.body = repeated(96, [&](u32 i) {
    return fmt::format("fma.rn.{0} %{1}{2}, %{1}{3}, %{1}{4}, %{1}{2};", type, file, i % 16, 16 + i % 16, (i + 8) % 16);
  });
  return loop;
}

// In `step`, {0} is one of 16 registers, {1} and {2} are others of them, and {3} is one of 16 more.
TimedLoop mixing(const char* step, u32 steps = 96) {
  return {take_inputs(9),
          repeated(steps,
                   [&](u32 i) {
                     const auto x = [](u32 number) { return fmt::format("%x{}", number); };
                     return fmt::format(fmt::runtime(step), x(i % 16), x((i + 5) % 16), x((i + 10) % 16),
                                        x(16 + i % 16));
                   }),
          keep_registers(32)};
}

TimedLoop warp_products() {
  return {take_inputs(10),
          repeated(16,
                   [](u32 i) {
                     return fmt::format(
                         "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {0}, {1}, {{%x{2}, %x{3}}}, {0};",
                         vector_of(i % 4), vector_of(4 + i / 4), 32 + 2 * (i % 4), 33 + 2 * (i % 4));
                   }),
          keep_registers(16)};
}

// Leaves the input in `words`, with its address in %x61 and the thread's own vector at %x60.
std::string fill_words() {
  return take_inputs(2) + "mov.u32 %x61, words; mad.lo.u32 %x60, %thread, 16, %x61;" +
         repeated(2, [](u32 i) { return fmt::format("st.shared.v4.b32 [%x60+{}], {};", i * kRowBytes, vector_of(i)); });
}

// Two pairs of factors take turns: A is 2 KiB and B 4 KiB, in matrices of 128 bytes with no swizzle.
TimedLoop warpgroup_products(bool a_in_registers) {
  TimedLoop loop{".reg .b32 %factor<8>;" + fill_words() +
                 "fence.proxy.async; shr.u32 %x61, %x61, 4; cvt.u64.u32 %y0, %x61;"};
  loop.setup +=
      repeated(4, [](u32 i) { return fmt::format("add.u64 %y{}, %y0, {};", 1 + i, 0x10'0008'0000 + 256 * i); });
  loop.setup += repeated(8, [](u32 i) { return fmt::format("mov.b32 %factor{}, %x{};", i, i); });
  loop.setup += repeated(64, [](u32 i) { return fmt::format("mov.b32 %x{}, 0;", i); });
  std::string sums = "%x0";
  for (u32 i = 1; i < 64; ++i) sums += fmt::format(", %x{}", i);
  loop.body = "wgmma.fence.sync.aligned;" +
              repeated(4,
                       [&](u32 i) {
                         const u32 first = 4 * (i % 2);
                         const std::string a = a_in_registers
                                                   ? fmt::format("{{%factor{}, %factor{}, %factor{}, %factor{}}}",
                                                                 first, first + 1, first + 2, first + 3)
                                                   : fmt::format("%y{}", 1 + i % 2);
                         return fmt::format(
                             "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {{{}}}, {}, %y{}, 1, 1, 1, {}0;",
                             sums, a, 3 + i % 2, a_in_registers ? "" : "0, ");
                       }) +
              "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;";
  loop.finish = keep_registers(64);
  return loop;
}

// Each lane reads so many words at once, `apart` bytes from the last lane's.
TimedLoop shared_reads(u32 words, u32 apart) {
  TimedLoop loop{fill_words() + fmt::format("mad.lo.u32 %x60, %lane, {}, %x61;", apart)};
  loop.body = repeated(16 / words, [&](u32 i) {
    return words == 4 ? fmt::format("ld.shared.v4.b32 {}, [%x60+{}];", vector_of(i), 2048 * i)
                      : fmt::format("ld.shared.b32 %x{}, [%x60+{}];", i, 512 * i);
  });
  loop.body += keep_registers(16) + "add.u32 %x60, %x60, %zero;";
  return loop;
}

// Each lane reads words from L1, `apart` bytes from the last lane's.
TimedLoop cached_words(u32 apart) {
  return {fmt::format("mad.wide.u32 %y0, %lane, {}, %data;", apart),
          repeated(16, [](u32 i) { return fmt::format("ld.global.ca.b32 %x{}, [%y0+{}];", i, 4096 * i); }) +
              keep_registers(16) + "mad.wide.u32 %y0, %zero, %zero, %y0;"};
}

// A block goes again and again over eight rows, which lie `apart` bytes from the last block's.
TimedLoop over_rows(const char* access, u32 apart, bool writes) {
  TimedLoop loop{take_inputs(8)};
  loop.setup += fmt::format("mad.wide.u32 %y0, %block, {}, {}; mad.wide.u32 %y0, %thread, 16, %y0;", apart,
                            writes ? "%a" : "%data");
  loop.body = repeated(8, [&](u32 i) {
    return fmt::format(fmt::runtime(access), vector_of(i), fmt::format("[%y0+{}]", i * kRowBytes));
  });
  loop.body += (writes ? "" : keep_registers(32)) + "mad.wide.u32 %y0, %zero, %zero, %y0;";
  return loop;
}

// The grid sweeps an area whose size less one is %b. A gather takes 16 bytes from a place of its own for each lane.
TimedLoop sweeping(u32 threads, bool writes, bool gathers) {
  TimedLoop loop{take_inputs(8) + "mul.lo.u32 %x60, %global, 16;"};
  loop.body = repeated(gathers ? 2 : 8, [&](u32 i) {
    const char* place = gathers ? "mul.lo.u32 %x61, %x60, 0x9e3779b1; shr.u32 %x62, %x61, 15; xor.b32 %x61, %x61, %x62;"
                                  "mul.lo.u32 %x61, %x61, 0x85ebca70; and.b32 %x61, %x61, %b32;"
                                : "and.b32 %x61, %x60, %b32;";
    return fmt::format("{} mad.wide.u32 %y0, %x61, 1, {}; add.u32 %x60, %x60, {};", place, writes ? "%a" : "%data",
                       16 * threads) +
           (writes ? fmt::format("st.global.v4.b32 [%y0], {};", vector_of(i))
                   : fmt::format("ld.global.cg.v4.b32 {}, [%y0];", vector_of(i)));
  });
  if (!writes) loop.body += keep_registers(gathers ? 8 : 32);
  return loop;
}

class LoadList {
 public:
  explicit LoadList(const DeviceProperties& card) : card_(card), sms_(static_cast<u32>(card.sm_count)) {}

  void add_pipes() {
    add("waiting", mixing("rsqrt.approx.ftz.f32 %x0, %x0;", 16), std::nullopt, sms_).threads = 128;
    add("one_lane", oscillators("f32", "0x80000000"), std::nullopt, 16 * sms_).threads = 1;
    add("empty_blocks", {}, std::nullopt, kEmptyBlocksARound).threads = 128;
    add_both("ffma", oscillators("f32", "0x80000000"), Type::f32, sms_);
    add_both("fadd", mixing("sub.rn.f32 {0}, {3}, {0};"), Type::f32, sms_);
    add_both("lop3", mixing("lop3.b32 {0}, {0}, {1}, {2}, 0x96;"), Type::u32, sms_);
    add_both("shf", mixing("shf.l.wrap.b32 {0}, {0}, {0}, 7;"), Type::u32, sms_);
    add_both("imad", mixing("mad.lo.u32 {0}, {1}, {2}, {0};"), Type::u32, sms_);
    add_both("dfma", oscillators("f64", "0x8000000000000000"), Type::f64, sms_);
    // One for each register in a round, since ptxas cancels a reciprocal of a reciprocal.
    add_both("rcp", mixing("rcp.approx.ftz.f32 {0}, {0};", 16), Type::f32, sms_);
    // Real code changes its opcode from one instruction to the next, which a loop of one does not.
    const char* mixed = "lop3.b32 {0}, {0}, {1}, {2}, 0x96; sub.rn.f32 {3}, %x32, {3}; mad.lo.u32 {2}, {0}, {1}, {2};";
    add_both("mixed", mixing(mixed, 32), Type::f32, sms_);
    if (card_.compute_capability >= 70)
      add("shuffle", mixing("shfl.sync.bfly.b32 {0}, {0}, 5, 31, -1;", 32), Type::f32, sms_);
    if (card_.compute_capability >= 53) add_both("hfma2", oscillators("f16x2", "0x80008000"), Type::f16, sms_);
  }

  // On a part of the SMs they stay under the cap. On more, the clock at which they meet it gives the voltage curve.
  void add_tensor_cores() {
    if (card_.compute_capability < 80) return;
    add_both("mma", warp_products(), Type::f16, share_of_sms(0.5));
    add("mma.all_sms", warp_products(), Type::f16, sms_);
    if (card_.compute_capability != 90) return;
    add_both("wgmma", warpgroup_products(false), Type::f16, share_of_sms(0.33));
    add_both("wgmma_registers", warpgroup_products(true), Type::f16, share_of_sms(0.33));
    add("wgmma.most_sms", warpgroup_products(false), Type::f16, share_of_sms(0.75));
    add_both("wgmma.all_sms", warpgroup_products(false), Type::f16, sms_);
  }

  void add_memory() {
    add_both("shared", shared_reads(4, 16), Type::f32, sms_);
    add_both("shared_words", shared_reads(1, 4), Type::f32, sms_);
    add("shared_conflicts", shared_reads(1, 32), Type::f32, sms_);
    add_both("l1", over_rows("ld.global.ca.v4.b32 {0}, {1};", 0, false), Type::f32, sms_);
    add("l1_words", cached_words(4), Type::f32, sms_);
    add("l1_scattered", cached_words(132), Type::f32, sms_);
    // The blocks' rows fill under half of L2, so that each partition can have a copy.
    const auto apart = static_cast<u32>(std::min<u64>(8 * kRowBytes, card_.l2_size / 3 / sms_ / 512 * 512));
    const u64 in_l2 = u64{apart} * sms_ + kSmallInputBytes;
    add_both("l2_read", over_rows("ld.global.cg.v4.b32 {0}, {1};", apart, false), Type::f32, sms_, in_l2);
    add_both("l2_write", over_rows("st.global.cg.v4.b32 {1}, {0};", apart, true), Type::f32, sms_);
    add("l2_atomic", over_rows("red.global.add.u32 {1}, %zero;", apart, true), std::nullopt, sms_);
    const u32 threads = 2 * sms_ * kLoadThreads;
    const auto rounds = static_cast<u32>(ceil_div(card_.l2_size / 2, u64{128} * threads));
    add_both("dram_read", sweeping(threads, false, false), Type::f32, 2 * sms_, kLargestInputBytes, 1);
    add_both("dram_write", sweeping(threads, true, false), Type::f32, 2 * sms_, kSmallInputBytes, rounds);
    add_both("dram_gather", sweeping(threads, false, true), Type::f32, 2 * sms_, kLargestInputBytes, 1);
  }

  std::vector<PowerLoad> loads;

 private:
  u32 share_of_sms(double share) const { return static_cast<u32>(std::ceil(share * sms_)); }

  PowerLoad& add(const std::string& name, TimedLoop loop, std::optional<Type> values, u32 blocks) {
    return loads.emplace_back("power." + name, std::move(loop), values, blocks, kLoadThreads, kSmallInputBytes);
  }

  void add_both(const std::string& name, const TimedLoop& loop, Type values, u32 blocks,
                u64 input_bytes = kSmallInputBytes, u32 simulated_rounds = 2) {
    for (const bool is_random : {false, true}) {
      PowerLoad& load = add(name + (is_random ? ".random" : ".zeros"), loop,
                            is_random ? std::optional(values) : std::nullopt, blocks);
      load.input_bytes = input_bytes;
      load.simulated_rounds = simulated_rounds;
    }
  }

  const DeviceProperties& card_;
  u32 sms_;
};

void fill_input(TimedDevice& device, u64 address, u64 bytes, std::optional<Type> values) {
  if (!values) return device.fill(address, 0, bytes);
  std::vector<u8> piece(std::min(bytes, 4 * kMiB));
  const bool is_real = is_float(*values);
  generate(Uniform{Number::of_integer(is_real ? -1 : 0), Number::of_integer(is_real ? 1 : s64{1} << 32U)}, *values,
           piece);
  for (u64 at = 0; at < bytes; at += piece.size())
    device.copy_to_device(address + at, std::span(piece).first(std::min<u64>(piece.size(), bytes - at)));
}

class LastLaunch final : public LaunchSink {
 public:
  void on_launch_end(const LaunchActivity& launch) override { result = launch.result; }
  LaunchResult result;
};

}  // namespace

std::vector<PowerLoad> power_loads(const DeviceProperties& card) {
  LoadList list(card);
  if (card.threads_per_block < kLoadThreads) return {};
  list.add_pipes();
  list.add_tensor_cores();
  list.add_memory();
  return std::move(list.loads);
}

std::function<void(u32)> set_up(Rig& rig, const PowerLoad& load) {
  const u64 most = rig.device().is_simulated() ? std::bit_ceil(2 * rig.card().l2_size) : kLargestInputBytes;
  const u64 area = std::min(rig.area_bytes(), most);
  const bool is_empty = load.loop.body.empty();
  const Kernel kernel{is_empty ? rig.compile("") : rig.compile(load.loop),
                      load.blocks,
                      load.threads,
                      rig.uncached_memory(area),
                      rig.uncached_memory(area, 1),
                      area - 1};
  fill_input(rig.device(), kernel.data, std::min(load.input_bytes, area), load.values);
  return [&rig, kernel, is_empty](u32 rounds) {
    Kernel scaled = kernel;
    if (is_empty) scaled.blocks *= rounds;
    rig.launch(scaled, rounds);
  };
}

// From two launches of different lengths, so that setting up and cold caches cancel.
SimulatedRound simulate_round(const Config& config, const PowerLoad& load, u32 jobs) {
  LastLaunch last;
  const auto device = make_simulated_device(config, {.jobs = jobs, .cold_caches = true}, {&last});
  Rig rig(*device);
  const std::function<void(u32)> launch = set_up(rig, load);
  const auto run = [&](u32 rounds) {
    launch(rounds);
    device->synchronize();
    return std::move(last.result);
  };
  LaunchResult shorter = run(load.simulated_rounds);
  const LaunchResult longer = run(2 * load.simulated_rounds);
  for (size_t i = 0; i < kSignals; ++i) {
    const Count toggled = toggled_bits(static_cast<Signal>(i));
    shorter.counters[toggled] = longer.counters[toggled];
  }
  const ByEvent before = count_energy_events(config, shorter);
  const Cycle cycles = std::max<Cycle>((longer.end - longer.start) - (shorter.end - shorter.start), 1);
  SimulatedRound round{count_energy_events(config, longer),
                       config.clocks().nanoseconds(cycles).count / load.simulated_rounds};
  for (size_t i = 0; i < kEnergyEvents; ++i) {
    ByEvent::Pair& count = round.events.pairs[i];
    count = {std::max(count.base - before.pairs[i].base, 0.0) / load.simulated_rounds,
             std::max(count.data - before.pairs[i].data, 0.0) / load.simulated_rounds};
  }
  return round;
}

}  // namespace warpsim
