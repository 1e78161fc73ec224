#include "sim/model_heap.h"

#include <algorithm>
#include <random>

#include "isa/ops/op.h"
#include "tests/support/catch.h"

namespace warpsim {
namespace {

TEST_CASE("pieces of the model's heap keep their contents as others come and go") {
  std::mt19937 random(1);
  std::vector<ModelVector<u8>> pieces(64);
  for (u32 step = 0; step < 2000; ++step) {
    const u32 place = random() % pieces.size();
    ModelVector<u8>& piece = pieces[place];
    REQUIRE(std::ranges::all_of(piece, [&](u8 byte) { return byte == place; }));
    piece = ModelVector<u8>(random() % (2U << random() % (step % 16 == 0 ? 21 : 10)), static_cast<u8>(place));
  }
}

TEST_CASE("rows on the model's heap are aligned, after pieces of any size") {
  std::vector<ModelVector<u8>> odd;
  std::vector<ModelVector<Row>> rows;
  for (u32 count = 1; count < 100; ++count) {
    odd.emplace_back(count);
    CHECK(reinterpret_cast<std::uintptr_t>(rows.emplace_back(count).data()) % alignof(Row) == 0);
  }
}

}  // namespace
}  // namespace warpsim
