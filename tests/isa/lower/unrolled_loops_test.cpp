// An unrolled loop makes the trips that were written.
#include <fmt/core.h>

#include "tests/support/catch.h"
#include "tests/support/kernel_rig.h"

namespace warpsim {
namespace {

TEST_CASE("a 64-bit counter makes its trips, across the boundary between its words too") {
  const auto [test, step] = GENERATE(table<std::string, s64>(
      {{"lt.s64", 3}, {"lt.u64", 1}, {"le.s64", 2}, {"ne.s64", 4}, {"ne.s64", -1}, {"gt.s64", -3}, {"ge.u64", -2}}));
  const s64 start = GENERATE(s64{1000}, (s64{1} << 32) - 9, (s64{1} << 32) + 9);
  const bool is_inclusive = test.starts_with("le") || test.starts_with("ge");
  const s64 first_limit = start + (is_inclusive ? 0 : step);
  // Lane t makes t + 1 trips, or all make 12 if the limit is a literal.
  const bool is_known = GENERATE(false, true);
  const std::string limit = is_known ? fmt::format("mov.s64 %d1, {};", first_limit + 11 * step)
                                     : fmt::format("mad.wide.s32 %d1, %t, {}, {};", step, first_limit);
  KernelRig rig;
  rig.run(limit + fmt::format("mov.s64 %d0, {}; mov.u32 %r0, 0; TRIP: add.u32 %r0, %r0, 1; add.s64 %d0, %d0, {};"
                              "setp.{} %p0, %d0, %d1; @%p0 bra TRIP; st.global.u32 [%mine], %r0;",
                              start, step, test));
  for (u32 lane = 0; lane < kWarpSize; ++lane) CHECK(rig.data[lane] == (is_known ? 12 : lane + 1));
}

}  // namespace
}  // namespace warpsim
