// Stand-ins: values from the host, and time from a kernel that runs apart.
#include "tests/support/catch.h"
#include "tests/support/kernel_rig.h"

namespace warpsim {
namespace {

// Each thread adds one to a word of its own.
constexpr const char* kIncrement = R"(mov.u32 %r0, %ctaid.x; mad.wide.u32 %mine, %r0, 1024, %mine;
  ld.global.u32 %r1, [%mine]; add.u32 %r1, %r1, 1; st.global.u32 [%mine], %r1;)";
// The parameter's low word is the number of trips.
constexpr const char* kCount = R"(cvt.u32.u64 %r0, %data;
  AGAIN: bar.sync 0; sub.u32 %r0, %r0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra AGAIN;)";

class StandInRig : public KernelRig {
 public:
  explicit StandInRig(Mode mode = Mode::timing) : KernelRig({"l2.size=5MiB"}) {
    options.mode = mode;
    options.cold_caches = false;
    system.emplace(config, options);
  }

  const Region& buffer(u64 bytes) { return *system->memory().allocate(bytes, RegionKind::device); }

  Launch stand_in(const char* body, u32 blocks, u64 parameter, StandIn described) {
    Launch launch = prepare(body, blocks, 256);
    launch.id = launches_++;
    launch.parameters.resize(sizeof parameter);
    std::memcpy(launch.parameters.data(), &parameter, sizeof parameter);
    launch.stand_in = std::make_shared<const StandIn>(std::move(described));
    return launch;
  }

  Launch increment(const Region& region, decltype(StandIn::compute) compute = nullptr) {
    return stand_in(kIncrement, region.bytes / 1024, StandIn::address_of(0),
                    {"increment", {{region.address, region.bytes, true, true}}, {}, std::move(compute)});
  }

  LaunchResult finish(const Launch& launch) {
    system->submit(launch, system->now());
    return system->advance(kNever).at(0);
  }

  std::optional<System> system;

 private:
  u32 launches_ = 0;
};

TEST_CASE("a stand-in's values come from the host alone, in every mode but estimate") {
  const Mode mode = GENERATE(Mode::timing, Mode::sampled, Mode::functional, Mode::estimate);
  StandInRig rig(mode);
  const Region& data = rig.buffer(4096);
  const LaunchResult result =
      rig.finish(rig.increment(data, [&](const AddressSpace&, Workers&) { data.host[0] += 7; }));
  CHECK(data.host[0] == (mode == Mode::estimate ? 0 : 7));
  CHECK(data.host[4] == 0);
  CHECK(result.was_timed() == (mode != Mode::functional));
}

TEST_CASE("a fault in computing the values is the launch's") {
  StandInRig rig;
  const auto fail = [](const AddressSpace&, Workers&) { throw KernelFault(FaultKind::assertion, "no such row"); };
  const LaunchResult result = rig.finish(rig.increment(rig.buffer(4096), fail));
  REQUIRE(result.fault);
  CHECK(std::string(result.fault->what()) == "no such row");
}

TEST_CASE("a stand-in finds in L2 what the launches before it left there") {
  StandInRig rig;
  const Region &small = rig.buffer(1U << 20U), &large = rig.buffer(6U << 20U);
  const auto sectors_from_dram = [&](const Region& region) {
    return rig.finish(rig.increment(region)).counters[Count::dram_read_sectors];
  };
  CHECK(sectors_from_dram(small) == small.bytes / kSectorBytes);
  CHECK(sectors_from_dram(small) == 0);
  sectors_from_dram(large);
  CHECK(sectors_from_dram(small) == small.bytes / kSectorBytes);
}

TEST_CASE("two short runs of a loop give the time and the counts of a long one") {
  StandInRig rig;
  const LaunchResult whole = rig.finish(rig.stand_in(kCount, 4, 1003, {"count"}));
  const LaunchResult carried = rig.finish(rig.stand_in(kCount, 4, 1003, {"count", {}, {{0, 40, 8}}}));
  CHECK_FALSE(whole.sampling);
  REQUIRE(carried.sampling);
  CHECK(carried.sampling->timed_share < 0.2);
  CHECK(carried.warp_instructions == whole.warp_instructions);
  CHECK(static_cast<double>(cycles_of(carried)) == Approx(static_cast<double>(cycles_of(whole))).epsilon(0.01));
}

TEST_CASE("stand-ins overlap only while the SMs have room for both") {
  StandInRig rig;
  const bool fills_gpu = GENERATE(false, true);
  Launch launch = rig.stand_in(kCount, fills_gpu ? rig.config.layout.sm_count() : 4, 200, {"count"});
  launch.dynamic_shared_bytes = 200U << 10U;
  const Cycle alone = cycles_of(rig.finish(launch)), start = rig.system->now();
  for (launch.id = 1; launch.id <= 2; ++launch.id) rig.system->submit(launch, start);
  Cycle end = 0;
  while (rig.system->busy()) end = rig.system->advance(kNever).back().end;
  CHECK((fills_gpu ? 2 * (end - start) > 3 * alone : end - start == alone));
}

}  // namespace
}  // namespace warpsim
