#include "support/output_file.h"

#include <filesystem>
#include <thread>

#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace warpsim {
namespace {

TEST_CASE("a path is writable even if another run makes its folder during the check") {
  const ScratchFolder folder;
  const std::filesystem::path points = std::filesystem::path(folder.write("a", "")).parent_path() / "points";
  for (int round = 0; round < 2000; ++round) {
    std::filesystem::remove(points);
    const std::jthread other([&] { make_folder(points); });
    REQUIRE_NOTHROW(check_writable(points / "report.json"));
  }
}

}  // namespace
}  // namespace warpsim
