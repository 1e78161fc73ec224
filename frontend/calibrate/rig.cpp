#include "frontend/calibrate/rig.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "isa/syntax/parser.h"

namespace warpsim {
namespace {

constexpr u64 kResultBytes = kMiB;

// The oldest dialect that has all that the benchmarks use on such a card, so that old drivers accept it.
std::string_view preamble(u64 compute_capability, std::string_view statements) {
  if (statements.find("wgmma") != std::string_view::npos) return ".version 8.0\n.target sm_90a";
  if (compute_capability >= 90) return ".version 7.8\n.target sm_90";
  if (compute_capability >= 80) return ".version 7.0\n.target sm_80";
  if (compute_capability >= 75) return ".version 6.5\n.target sm_75";
  if (compute_capability >= 70) return ".version 6.3\n.target sm_70";
  return compute_capability >= 53 ? ".version 6.0\n.target sm_53" : ".version 6.0\n.target sm_50";
}

constexpr const char* kFrame = R"({}
.address_size 64
{}
.visible .entry benchmark(.param .u64 out, .param .u64 data, .param .u64 a, .param .u64 b, .param .u32 rounds,
                          .param .u32 zero) {{
  {}
  .reg .pred %p, %q;
  .reg .b32 %a32, %b32, %rounds, %zero, %thread, %lane, %block, %global, %keep, %x<64>;
  .reg .b64 %out, %data, %a, %b, %start, %end, %y<64>;
  ld.param.u64 %out, [out];
  ld.param.u64 %data, [data];
  ld.param.u64 %a, [a];
  ld.param.u64 %b, [b];
  ld.param.u32 %rounds, [rounds];
  ld.param.u32 %zero, [zero];
  cvt.u32.u64 %a32, %a;
  cvt.u32.u64 %b32, %b;
  mov.u32 %thread, %tid.x;
  and.b32 %lane, %thread, 31;
  mov.u32 %block, %ctaid.x;
  mov.u32 %global, %ntid.x;
  mad.lo.u32 %global, %block, %global, %thread;
  mov.u32 %keep, 0;
  {}
  ret;
}}
)";

// No warp starts until all have read the clock, or a greedy scheduler would keep some from it. A read of the clock can
// slip past one barrier, hence two.
constexpr const char* kLoop = R"({}
  bar.sync 0;
  bar.sync 0;
  mov.u64 %start, %clock64;
  bar.sync 0;
  bar.sync 0;
ROUND:
  .pragma "nounroll";
  {}
  sub.u32 %rounds, %rounds, 1;
  setp.ne.u32 %p, %rounds, 0;
  @%p bra ROUND;
  {}
  and.b32 %keep, %keep, %zero;
  setp.ne.u32 %p, %keep, 0;
  @%p st.global.u32 [%out], %keep;
  bar.sync 0;
  bar.sync 0;
  mov.u64 %end, %clock64;
  sub.u64 %end, %end, %start;
  mad.wide.u32 %out, %block, 8, %out;
  setp.eq.u32 %p, %thread, 0;
  @%p st.global.u64 [%out], %end;)";

// Waits for %a cycles, and tells how many it was.
constexpr const char* kWait = R"(
  mov.u64 %start, %clock64;
WAIT:
  {}
  mov.u64 %end, %clock64;
  sub.u64 %end, %end, %start;
  setp.lt.u64 %p, %end, %a;
  @%p bra WAIT;
  st.global.u64 [%out], %end;)";

// It compares each word with a value that memory never holds, so that the compiler cannot drop the loads.
constexpr const char* kRead = R"(
  mad.wide.u32 %data, %global, 16, %data;
  ld.global.v4.b32 {%x0, %x1, %x2, %x3}, [%data];
  lop3.b32 %x0, %x0, %x1, %x2, 0x96;
  setp.eq.u32 %p, %x0, 0x12345679;
  @%p st.global.u32 [%out], %x3;)";

template <class Value>
std::vector<u8> bytes_of_value(Value value) {
  std::vector<u8> bytes(sizeof value);
  std::memcpy(bytes.data(), &value, sizeof value);
  return bytes;
}

}  // namespace

std::string repeated(u32 count, const std::function<std::string(u32)>& statement) {
  std::string text;
  for (u32 i = 0; i < count; ++i) text += statement(i) + '\n';
  return text;
}

double quantile(std::vector<double> samples, double share) {
  std::ranges::sort(samples);
  return samples.at(static_cast<size_t>(std::lround(share * static_cast<double>(samples.size() - 1))));
}

Rig::Rig(TimedDevice& device)
    : device_(device), card_(device.properties()), results_(device.allocate(kResultBytes, "results")) {}

double Rig::median(u32 real_samples, const std::function<double()>& sample) const {
  std::vector<double> samples(simulated_or_real(1, real_samples));
  std::ranges::generate(samples, sample);
  return quantile(samples, 0.5);
}

ModuleHandle Rig::compile(const std::string& statements) {
  if (const auto known = modules_.find(statements); known != modules_.end()) return known->second;
  const auto if_used = [&](const char* name, const char* declaration) {
    return statements.find(name) != std::string::npos ? declaration : "";
  };
  SourceText text{"microbenchmark", fmt::format(fmt::runtime(kFrame), preamble(card_.compute_capability, statements),
                                                if_used("zeros", ".const .align 4 .b32 zeros[64];"),
                                                if_used("words", ".shared .align 128 .b32 words[4096];"), statements)};
  return modules_[statements] = device_.load(std::make_shared<ptx::Module>(ptx::parse(std::move(text))));
}

ModuleHandle Rig::compile(const TimedLoop& loop) {
  return compile(fmt::format(fmt::runtime(kLoop), loop.setup, loop.body, loop.finish));
}

void Rig::launch(const Kernel& kernel, u32 rounds) {
  LaunchRequest request{kernel.module, "benchmark", {kernel.blocks}, {kernel.threads}};
  if (kernel.cluster_blocks > 1) request.cluster = Dim3{kernel.cluster_blocks};
  request.dynamic_shared_bytes = kernel.shared_bytes;
  request.arguments = {bytes_of_value(results_), bytes_of_value(kernel.data), bytes_of_value(kernel.a),
                       bytes_of_value(kernel.b), bytes_of_value(rounds),      bytes_of_value(u32{0})};
  device_.launch(request);
}

std::vector<u64> Rig::results(u32 count) {
  std::vector<u64> values(count);
  device_.copy_to_host({reinterpret_cast<u8*>(values.data()), count * sizeof(u64)}, results_);
  return values;
}

double Rig::cycles_per_round(const Kernel& kernel, u32 rounds) {
  const auto cycles = [&](u32 count) {
    launch(kernel, count);
    return static_cast<double>(results(1)[0]);
  };
  launch(kernel, 1);
  return median(3, [&] {
    const double once = cycles(rounds);
    return (cycles(2 * rounds) - once) / rounds;
  });
}

double Rig::grid_cycles_per_round(const Kernel& kernel, u32 rounds) {
  const double clock = cycles_per_ns();
  launch(kernel, 1);
  return median(3, [&] {
    const double once = queued_ns([&] { launch(kernel, rounds); });
    return (queued_ns([&] { launch(kernel, 2 * rounds); }) - once) * clock / rounds;
  });
}

void Rig::keep_busy(double ns) {
  // Sleeping makes the wait cheap to simulate.
  const char* pause = card_.compute_capability >= 70 ? "nanosleep.u32 2000;" : "";
  launch({.module = compile(fmt::format(fmt::runtime(kWait), pause)),
          .threads = 1,
          .a = static_cast<u64>(ns * static_cast<double>(card_.clock_khz) / 1e6)});
}

double Rig::cycles_per_ns() {
  if (cycles_per_ns_ != 0) return cycles_per_ns_;
  // An idle card takes a while to reach its clock.
  keep_busy(simulated_or_real(1, 200'000'000));
  cycles_per_ns_ = median(3, [&] {
    const double once = simulated_or_real(100'000, 10'000'000);
    const double short_ns = queued_ns([&] { keep_busy(once); });
    const u64 short_cycles = results(1)[0];
    const double long_ns = queued_ns([&] { keep_busy(3 * once); });
    return static_cast<double>(results(1)[0] - short_cycles) / (long_ns - short_ns);
  });
  return cycles_per_ns_;
}

double Rig::queued_ns(const std::function<void()>& work, u32 commands) {
  keep_busy(simulated_or_real(10'000, 50'000) * (commands + 3.0));
  device_.record_event(0);
  work();
  device_.record_event(1);
  return device_.elapsed_ns(0, 1);
}

double Rig::device_ns(const std::function<void()>& work, u32 commands) {
  if (!events_ns_) events_ns_ = median(11, [&] { return queued_ns([] {}); });
  return queued_ns(work, commands) - *events_ns_;
}

double Rig::host_ns(const std::function<void()>& work) {
  const double start = device_.now_ns();
  work();
  return device_.now_ns() - start;
}

u64 Rig::area_bytes() const { return std::min(kGiB, std::bit_floor(card_.memory_size / 4)); }

u64 Rig::uncached_memory(u64 bytes, u32 area) {
  if (bytes > area_bytes()) {
    throw InputError(fmt::format("this GPU has too little memory for a benchmark over {} MiB", bytes / kMiB));
  }
  Area& from = areas_[area];
  if (from.address == 0) from.address = device_.allocate(area_bytes(), "benchmark");
  if (from.used + bytes > area_bytes()) from.used = 0;
  return from.address + std::exchange(from.used, from.used + round_up(bytes, 4 * kKiB));
}

Kernel Rig::reader(u64 address, u64 bytes) {
  constexpr u32 kThreads = 256;
  return {compile(kRead), static_cast<u32>(bytes / 16 / kThreads), kThreads, address};
}

void Rig::flush_l2() {
  const u64 bytes = card_.l2_size * simulated_or_real(3, 8) / 2;
  if (flush_area_ == 0) flush_area_ = device_.allocate(bytes, "flush");
  launch(reader(flush_area_, bytes));
}

}  // namespace warpsim
