// What a burst records is what the timing model reads.
#include "sim/core/backlog.h"

#include "sim/exec/burst_record.h"
#include "tests/support/catch.h"

namespace warpsim {
namespace {

struct BacklogRig {
  BacklogRig() { burst.start(1); }

  void hand_over() {
    backlog.append(burst.words());
    burst.start(1);
  }
  Segment next_segment() {
    REQUIRE(backlog.seek() == RecordKind::segment);
    return backlog.take<Segment>();
  }

  BurstRecord burst;
  Backlog backlog;
};

TEST_CASE_METHOD(BacklogRig, "instructions that carry on with the same lanes are one segment, up to a barrier") {
  burst.add_segment(0, 3, kAllLanes);
  burst.add<AccessRecord>(2);
  burst.add_segment(3, 5, kAllLanes);
  burst.add_segment(5, 6, 1);
  burst.add_arrival();
  burst.add_segment(6, 7, 1);
  hand_over();
  CHECK(next_segment().end == 5);
  CHECK(next_segment().end == 6);
  REQUIRE(backlog.seek() == RecordKind::arrival);
  backlog.take<BarrierArrival>();
  CHECK(next_segment().begin() == 6);
  CHECK(backlog.seek() == RecordKind::none);
}

TEST_CASE_METHOD(BacklogRig, "a record is taken only by its own instruction, and as its own kind") {
  burst.add_segment(0, 3, kAllLanes);
  burst.add<SleepRecord>(1).nanoseconds = 100;
  hand_over();
  next_segment();
  CHECK(backlog.take<SleepRecord>(0) == nullptr);
  CHECK(backlog.take<AccessRecord>(1) == nullptr);
  CHECK(backlog.take<SleepRecord>(1)->nanoseconds == 100);
  CHECK(backlog.empty());
}

TEST_CASE_METHOD(BacklogRig, "an access has its own lines, even after one that was passed over") {
  burst.add_segment(0, 0, kAllLanes);
  burst.add<AccessRecord>(0);
  burst.add_range(0, 2 * kLineBytes);
  burst.add_segment(7, 8, kAllLanes);
  burst.add<AccessRecord>(7);
  burst.add_range(kLineBytes, kSectorBytes);
  burst.add_range(kLineBytes + 3 * kSectorBytes, kSectorBytes);
  hand_over();
  CHECK(next_segment().begin() == 7);
  const std::span lines = lines_of(*backlog.take<AccessRecord>(7));
  REQUIRE(lines.size() == 1);
  CHECK(lines[0].line == 1);
  CHECK(u32{lines[0].sectors} == 0b1001);
}

TEST_CASE_METHOD(BacklogRig, "records keep their order as the burst and the backlog outgrow their room") {
  constexpr u32 kLines = 5000;
  burst.add_segment(0, 1, kAllLanes);
  burst.add_segment(4, 5, kAllLanes);
  hand_over();
  CHECK(next_segment().begin() == 0);
  burst.add_segment(8, 9, kAllLanes);
  burst.add<AccessRecord>(8);
  burst.add_range(0, u64{kLines} * kLineBytes);
  burst.add_segment(9, 10, kAllLanes);
  CHECK(burst.is_full());
  hand_over();
  CHECK(next_segment().begin() == 4);
  CHECK(next_segment().end == 10);
  const std::span lines = lines_of(*backlog.take<AccessRecord>(8));
  REQUIRE(lines.size() == kLines);
  CHECK(lines.back().line == kLines - 1);
}

}  // namespace
}  // namespace warpsim
