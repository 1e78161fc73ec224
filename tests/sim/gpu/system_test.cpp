// Several GPUs in one epoch loop, and what is kept from launch to launch.
#include "sim/gpu/compiled_kernel.h"
#include "tests/support/catch.h"
#include "tests/support/kernel_rig.h"

namespace warpsim {
namespace {

constexpr const char* kAddOne = "red.global.add.u32 [%mine], 1;";

Launch launch_on(const KernelRig& rig, u32 device, const Region& buffer, const std::string& body) {
  Launch launch = rig.prepare(body, 200, 64);
  launch.id = launch.device = device;
  launch.parameters.resize(sizeof buffer.address);
  std::memcpy(launch.parameters.data(), &buffer.address, sizeof buffer.address);
  return launch;
}

std::vector<LaunchResult> run_to_end(System& system) {
  std::vector<LaunchResult> all;
  while (system.busy()) std::ranges::move(system.advance(kNever), std::back_inserter(all));
  return all;
}

TEST_CASE("two GPUs do not slow each other, unless one uses the other's memory") {
  KernelRig rig;
  const Cycle alone = cycles_of(rig.run(kAddOne, 200, 64));
  rig.options.jobs = GENERATE(1, 3);
  const bool shares = GENERATE(false, true);
  System system(rig.config, rig.options, 2);
  const Region& first = *system.memory().allocate(4 * KernelRig::kWords, RegionKind::device);
  const Region& second =
      *system.memory().allocate(4 * KernelRig::kWords, RegionKind::device, {}, RegionOwner::program, 1);
  system.memory().open_to(first.address, 1U << 1U);
  system.submit(launch_on(rig, 0, first, kAddOne), 0);
  system.submit(launch_on(rig, 1, shares ? first : second, kAddOne), 0);
  const std::vector<LaunchResult> results = run_to_end(system);
  REQUIRE(results.size() == 2);
  for (const LaunchResult& result : results) CHECK((shares ? cycles_of(result) > alone : cycles_of(result) == alone));
  CHECK(reinterpret_cast<const u32*>(first.host)[63] == (shares ? 400 : 200));
  CHECK(reinterpret_cast<const u32*>(second.host)[63] == (shares ? 0 : 200));
}

TEST_CASE("a kernel on one GPU sees a flag that a kernel on another sets later") {
  const KernelRig rig;
  System system(rig.config, rig.options, 2);
  const Region& flag = *system.memory().allocate(4 * KernelRig::kWords, RegionKind::device);
  system.memory().open_to(flag.address, 1U << 1U);
  system.submit(
      launch_on(rig, 0, flag, "WAIT: ld.volatile.global.u32 %r0, [%data]; setp.eq.u32 %p0, %r0, 0; @%p0 bra WAIT;"), 0);
  system.submit(launch_on(rig, 1, flag, "st.volatile.global.u32 [%data], 1;"), 10'000);
  for (const LaunchResult& result : run_to_end(system)) {
    CHECK_FALSE(result.fault);
    CHECK(result.end > 10'000);
  }
}

TEST_CASE("a kernel is compiled once, and dropped after its module") {
  const KernelRig rig;
  CompiledKernels kernels(rig.config);
  const auto kept = rig.prepare("", 1, 1).program;
  const CompiledKernel* first = &kernels.of(kept);
  for (int i = 0; i < 50; ++i) kernels.of(rig.prepare("", 1, 1).program);
  CHECK(&kernels.of(kept) == first);
  CHECK(kernels.size() < 5);
}

}  // namespace
}  // namespace warpsim
