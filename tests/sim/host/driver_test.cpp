#include "sim/host/driver.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "frontend/results/report_sink.h"
#include "isa/syntax/parser.h"
#include "sim/config/load.h"
#include "tests/support/catch.h"
#include "tests/support/collector.h"

namespace warpsim {
namespace {

constexpr u64 kKiB = 1024;
constexpr u64 kMiB = kKiB * kKiB;

constexpr const char* kPtx = R"(.version 8.0
.target sm_90
.address_size 64
.const .u32 table[4] = {5, 6};
.global .u64 pointer = generic(table) + 4;
.entry empty() { ret; }
.entry nap(.param .u32 ns) {
  .reg .u32 %left;
  .reg .pred %more;
  ld.param.u32 %left, [ns];
AGAIN:
  nanosleep.u32 10000;
  sub.u32 %left, %left, 10000;
  setp.gt.s32 %more, %left, 0;
  @%more bra AGAIN;
  ret;
}
.entry store(.param .u64 to) {
  .reg .u64 %to;
  ld.param.u64 %to, [to];
  st.global.u32 [%to], 1;
  ret;
})";

struct Rig {
  explicit Rig(const std::vector<std::string>& overrides = {}, bool cold_start = false)
      : results(load_config("h100", overrides)),
        driver(load_config("h100", overrides), {.jobs = 1}, {cold_start, {&ended, &results}}),
        module(driver.load(std::make_shared<const ptx::Module>(ptx::parse({"test.ptx", kPtx})))) {}

  Launch kernel(const std::string& name, u64 argument = 0) {
    Launch launch = driver.prepare(module, module.kernel_named(name));
    std::copy_n(reinterpret_cast<const u8*>(&argument), launch.parameters.size(), launch.parameters.begin());
    return launch;
  }
  // Takes every SM for that long.
  Launch hog(u64 ns) {
    Launch launch = kernel("nap", ns);
    launch.grid = {driver.config().layout.sm_count()};
    launch.dynamic_shared_bytes = 200 * kKiB;
    return launch;
  }
  // Microseconds from the first call to the end of a synchronise.
  double round_trip(const std::function<void()>& calls) {
    const double start = driver.now_ns();
    calls();
    driver.synchronize();
    return (driver.now_ns() - start) / 1000;
  }

  Collector ended;
  ReportSink results;
  Driver driver;
  LoadedModule& module;
};

// Expected times are a real H100's.
Approx near(double measured) { return Approx(measured).epsilon(0.15); }

u64 address_of(const void* pointer) { return reinterpret_cast<u64>(pointer); }

TEST_CASE("a ring keeps its order as it wraps around, and holds one less than its slots") {
  std::array<RingEntry, 4> slots;
  CommandRing ring(slots);
  u64 pushed = 0;
  for (u64 popped = 0; popped < 10; ++popped) {
    while (!ring.full()) ring.push({pushed++});
    CHECK(pushed - popped == 3);
    CHECK(ring.head() == popped % 4);
    CHECK(ring.tail() == pushed % 4);
    CHECK(ring.front().sequence == popped);
    ring.pop();
  }
}

TEST_CASE("a call blocks only when the ring is full, until the oldest command completes") {
  Rig rig;
  const Fence first = rig.driver.submit(0, rig.kernel("nap", 20'000'000));
  int depth = 0;
  for (; !first->released(); ++depth) rig.driver.submit(0, rig.kernel("empty"));
  CHECK(depth == Approx(1021).margin(3));
  CHECK(rig.driver.now_ns() > first->released_ns);
  rig.driver.synchronize();
  std::vector<LaunchActivity>& launches = rig.ended.launches;
  std::ranges::sort(launches, {}, [](const LaunchActivity& launch) { return launch.result.launch.id; });
  REQUIRE(launches.size() == depth + 1U);
  CHECK((launches[401].end_ns - launches[1].end_ns) / 400 == near(1670));
}

TEST_CASE("launches and events cost what they do on the card") {
  Rig rig;
  const auto launch = [&] { rig.driver.submit(0, rig.kernel("empty")); };
  const auto record = [&] { return rig.driver.submit(0, Marker{true}); };
  rig.round_trip(launch);
  CHECK(rig.round_trip(launch) == near(9.3));
  CHECK(rig.round_trip(record) == near(6.1));
  CHECK(rig.round_trip([] {}) == near(0.43));

  const bool queued = GENERATE(false, true);
  if (queued) rig.driver.submit(0, rig.kernel("nap", 200'000));
  const Fence start = record();
  launch();
  const Fence stop = record();
  CHECK_FALSE(rig.driver.poll(stop));
  rig.driver.wait(stop);
  CHECK(stop->released_ns - start->released_ns == near(queued ? 3100 : 6300));
}

TEST_CASE("pinned copies follow the card's curves") {
  struct Point {
    u64 bytes;
    double in_us, out_us;
  };
  Rig rig;
  const u64 device = rig.driver.allocate(16 * kMiB, RegionKind::device);
  const u64 pinned = rig.driver.allocate(16 * kMiB, RegionKind::pinned);
  for (const Point& point : {Point{4, 6.7, 7.2},
                             {kKiB, 7.7, 7.2},
                             {4 * kKiB, 8.2, 7.3},
                             {16 * kKiB, 10, 7.5},
                             {64 * kKiB, 10.1, 8.5},
                             {kMiB, 28, 26},
                             {16 * kMiB, 322, 309}}) {
    CHECK(rig.round_trip([&] { rig.driver.copy_and_wait(0, {{device}, {pinned}, {point.bytes}}); }) ==
          near(point.in_us));
    CHECK(rig.round_trip([&] { rig.driver.copy_and_wait(0, {{pinned}, {device}, {point.bytes}}); }) ==
          near(point.out_us));
  }
  CHECK(rig.ended.transfers[0].route == TransferRoute::mmio);
  CHECK(rig.ended.transfers[2].route == TransferRoute::pinned);

  std::vector<u8> pageable(16 * kMiB);
  const Pitched host{address_of(pageable.data())};
  CHECK(rig.round_trip([&] { rig.driver.copy_and_wait(0, {{device}, host, {16 * kMiB}}); }) == near(2167));
  CHECK(rig.round_trip([&] { rig.driver.copy_and_wait(0, {host, {device}, {16 * kMiB}}); }) == near(1358));
}

// A sixteenth of the card's 256 MiB pipeline, in bytes and in kernel time.
TEST_CASE("copies overlap kernels and each other as far as the engines allow") {
  const auto [chunks, engines, measured_us] =
      GENERATE(table<u64, int, double>({{1, 3, 14956}, {4, 3, 8615}, {4, 1, 9900}}));
  Rig rig({"host.copy_engines=" + std::to_string(engines)});
  const u64 device = rig.driver.allocate(16 * kMiB, RegionKind::device);
  const u64 pinned = rig.driver.allocate(16 * kMiB, RegionKind::pinned);
  const u64 bytes = 16 * kMiB / chunks;
  const double us = rig.round_trip([&, count = chunks] {
    for (u64 at = 0; at < 16 * kMiB; at += bytes) {
      const u32 stream = rig.driver.create_stream();
      rig.driver.submit(stream, Copy{{device + at}, {pinned + at}, {bytes}});
      rig.driver.submit(stream, rig.hog(4'855'000 / 16 / count));
      rig.driver.submit(stream, Copy{{pinned + at}, {device + at}, {bytes}});
    }
  });
  // With one engine, the time is that of the two copies in a row.
  CHECK(us * 16 == near(measured_us));
}

TEST_CASE("the default stream waits for blocking streams, and they for it") {
  const bool blocking = GENERATE(true, false);
  Rig rig;
  const u32 stream = rig.driver.create_stream({blocking});
  const Fence slow = rig.driver.submit(stream, rig.kernel("nap", 100'000));
  const Fence on_default = rig.driver.submit(kDefaultStream, rig.kernel("nap", 50'000));
  const Fence on_other = rig.driver.submit(rig.driver.create_stream({blocking}), Marker{});
  const Fence waiter = rig.driver.submit(rig.driver.create_stream({false}), Marker{}, {slow});
  rig.driver.destroy_stream(stream);
  rig.driver.synchronize();
  CHECK((on_default->released_ns > slow->released_ns) == blocking);
  CHECK((on_other->released_ns >= on_default->released_ns) == blocking);
  CHECK(waiter->released_ns == slow->released_ns);
}

TEST_CASE("a small pageable source may be reused as soon as the call returns") {
  Rig rig;
  std::vector<u32> values(GENERATE(1, 1000), 7);
  const u64 device = rig.driver.allocate(4 * values.size(), RegionKind::device);
  rig.driver.submit(0, rig.kernel("nap", 100'000));
  CHECK_FALSE(rig.driver.submit(0, Copy{{device}, {address_of(values.data())}, {4 * values.size()}})->released());
  values.assign(values.size(), 0);
  rig.driver.copy_and_wait(0, {{address_of(values.data())}, {device}, {4 * values.size()}});
  CHECK(values.back() == 7);
}

TEST_CASE("copies and fills keep to their rows, and to their allocation") {
  Rig rig;
  const u64 device = rig.driver.allocate(16, RegionKind::device, "x");
  std::array<u8, 6> bytes{};
  rig.driver.submit(0, Memset{{device + 2, 8}, {2, 2}, 0x0201, 2});
  rig.driver.copy_and_wait(0, {{address_of(bytes.data()), 3}, {device + 1, 8}, {3, 2}});
  CHECK(bytes == std::array<u8, 6>{0, 1, 2, 0, 1, 2});
  CHECK_THROWS_WITH(rig.driver.submit(0, Memset{{device + 8}, {9}}), says("past the end of x"));
  CHECK_THROWS_WITH(rig.driver.release(device + 1), says("no allocation starts"));
  CHECK_THROWS_WITH(rig.driver.allocate(u64{1} << 50U, RegionKind::device), says("cannot allocate"));
}

TEST_CASE("a module's variables are initialised and relocated") {
  Rig rig;
  const auto address = [&](const char* name) {
    return rig.module.variable_addresses()[rig.module.variable_named(name)];
  };
  u64 pointer = 0;
  std::array<u32, 2> words{};
  rig.driver.copy_and_wait(0, {{address_of(&pointer)}, {address("pointer")}, {8}});
  rig.driver.copy_and_wait(0, {{address_of(words.data())}, {pointer}, {8}});
  CHECK(pointer == address("table") + 4);
  CHECK(words == std::array<u32, 2>{6, 0});
  CHECK_THROWS_WITH(rig.module.kernel_named("emty"), says("'empty'"));
}

TEST_CASE("a cold start pays once for the context and for each kernel") {
  Rig rig({}, true);
  for (int i = 0; i < 3; ++i) rig.driver.submit(0, rig.kernel("empty"));
  rig.driver.synchronize();
  const TimeSplit split = rig.results.report({}, rig.driver.now_ns()).time_split;
  CHECK(split.context_ns == near(238e6));
  CHECK(split.jit_ns == near(208e3));
  CHECK(split.context_ns + split.jit_ns + split.kernels_ns + split.launch_overhead_ns ==
        Approx(rig.driver.now_ns()).epsilon(1e-12));
}

TEST_CASE("a fault stops all later work until a reset") {
  Rig rig;
  rig.driver.submit(0, rig.kernel("store", 0));
  rig.driver.submit(0, rig.kernel("empty"));
  CHECK_THROWS_AS(rig.driver.synchronize(), KernelFault);
  CHECK_THROWS_AS(rig.driver.submit(0, Marker{}), KernelFault);
  CHECK(rig.ended.launches.size() == 1);
  rig.driver.reset();
  CHECK(rig.driver.memory().used() == 0);
  CHECK(rig.round_trip([&] { rig.driver.submit(0, Marker{true}); }) == near(6.1));
}

TEST_CASE("a host call holds its stream until it is resumed, and takes the same time however late that is") {
  Rig rig;
  const double prompt = rig.round_trip([&] { rig.driver.submit(0, HostCall{[](u32) { return true; }}); });
  const double late = rig.round_trip([&] {
    const Fence held = rig.driver.submit(0, HostCall{[](u32) { return false; }});
    while (rig.driver.run_ahead(1000)) continue;
    CHECK(!held->released());
    rig.driver.resume(0);
  });
  CHECK(late == Approx(prompt));
}

TEST_CASE("other calls may be made in the middle of a wait") {
  std::optional<Driver> driver;
  Fence other;
  DriverOptions options;
  options.wait = [&](const Fence& fence) {
    if (other == nullptr) other = driver->submit(driver->create_stream({.blocking = false}), Marker{});
    while (!fence->released()) REQUIRE(driver->run_ahead(100, fence));
  };
  driver.emplace(load_config("h100"), SimOptions{.jobs = 1}, options);
  const Fence first = driver->submit(0, Marker{true});
  driver->synchronize();
  CHECK(first->released());
  CHECK(other != nullptr);
}

TEST_CASE("a pool's regions take only the room that it has reserved, and outlast a reset") {
  Rig rig;
  rig.driver.reset();
  rig.driver.reserve(2 * kMiB, 0);
  const u64 first = rig.driver.allocate_pooled(2 * kMiB, RegionKind::device, 0);
  rig.driver.allocate_pooled(2 * kMiB, RegionKind::device, 0);
  rig.driver.reset();
  CHECK(rig.driver.memory().used() == 2 * kMiB);
  CHECK(rig.driver.memory().find(first) != nullptr);
  CHECK_THROWS_AS(rig.driver.reserve(rig.driver.memory().capacity(), 0), DriverError);
}

#ifdef __linux__
TEST_CASE("managed memory moves by the granule, to whichever side touches it") {
  Rig rig;
  const u64 managed = rig.driver.allocate(kMiB, RegionKind::managed);
  auto* const words = reinterpret_cast<volatile u32*>(managed);
  const auto moved_by = [&](const Work& work) {
    const size_t before = rig.ended.transfers.size();
    rig.round_trip([&] { rig.driver.submit(0, work); });
    const auto& all = rig.ended.transfers;
    return std::accumulate(all.begin() + static_cast<std::ptrdiff_t>(before), all.end(), u64{0},
                           [](u64 sum, const TransferActivity& transfer) { return sum + transfer.bytes; });
  };
  std::memset(reinterpret_cast<void*>(managed), 0, kMiB);
  CHECK(moved_by(rig.kernel("store", managed)) == 64 * kKiB);
  CHECK(moved_by(rig.kernel("store", managed + 4)) == 0);
  CHECK(moved_by(Prefetch{managed, kMiB}) == kMiB - 64 * kKiB);
  CHECK(words[1] == 1);
  CHECK(moved_by(Marker{}) == 64 * kKiB);
}

TEST_CASE("a touch of managed memory by the host is found however long ago the device used it") {
  Rig rig;
  const u64 managed = rig.driver.allocate(kMiB, RegionKind::managed),
            other = rig.driver.allocate(4, RegionKind::managed);
  const auto store_to = [&](u64 address) {
    rig.round_trip([&] { rig.driver.submit(0, rig.kernel("store", address)); });
  };
  const auto moved = [&](Direction direction) {
    u64 bytes = 0;
    for (const TransferActivity& transfer : rig.ended.transfers)
      bytes += transfer.direction == direction ? transfer.bytes : 0;
    return bytes;
  };
  store_to(managed);
  for (int i = 0; i < 3; ++i) store_to(other);
  *reinterpret_cast<volatile u32*>(managed) = 7;
  store_to(managed);
  CHECK(moved(Direction::host_to_device) == 64 * kKiB);
  store_to(other);
  CHECK(moved(Direction::device_to_host) == 64 * kKiB);

  CHECK(*reinterpret_cast<volatile u32*>(managed) == 1);
  rig.driver.release(managed);
  CHECK(moved(Direction::device_to_host) == 128 * kKiB);
}
#endif

TEST_CASE("the default stream waits for each of thousands of streams, and the time still adds up") {
  constexpr u32 kStreams = 3000;
  Rig rig;
  for (u32 i = 0; i < kStreams; ++i) {
    Launch launch = rig.kernel("empty");
    launch.mode = Mode::functional;
    const u32 stream = rig.driver.create_stream();
    rig.driver.submit(stream, launch);
    if (i % 2 == 0) rig.driver.destroy_stream(stream);
  }
  const Fence last = rig.driver.submit(0, Marker{});
  rig.driver.wait(last);
  REQUIRE(rig.ended.launches.size() == kStreams);
  CHECK(last->released_ns >= std::ranges::max(rig.ended.launches, {}, &LaunchActivity::end_ns).end_ns);

  const Report report = rig.results.report({}, rig.driver.now_ns());
  CHECK(report.time_split.kernels_ns > 0);
  CHECK(report.time_split.kernels_ns + report.time_split.launch_overhead_ns == Approx(report.total_ns).epsilon(1e-9));
}

}  // namespace
}  // namespace warpsim
