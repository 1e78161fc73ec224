// A warp's registers under their PTX names. Lowering shares a row among many of those, so each result is copied here as
// it is made, and none is ever "optimised out".
#pragma once

#include <unordered_map>

#include "frontend/debug/code_map.h"
#include "sim/exec/executor.h"

namespace warpsim::debug {

class PtxRegisters {
 public:
  // Around each op that the warp runs.
  void before(const CodeMap& code, const Warp& warp, u32 pc);
  void after(const CodeMap& code, const Warp& warp, LaneMask active);
  // Between rounds: takes the results that other lanes or warps have since completed, as at a barrier.
  void catch_up(const CodeMap& code, const Warp& warp);

  // `index` is into Function::registers. Nothing if the lane has not set it.
  std::optional<std::vector<u8>> read(u32 frame, u32 index, ptx::Type type, u32 lane) const;
  // The op after which the lane has had to wait for others, if it is on no path now.
  Path last_path_of(u32 lane) const { return last_paths_[lane]; }

 private:
  struct Plane {
    Row values;
    LaneMask set = 0;
  };

  void copy_results(const CodeMap& code, const Warp& warp, const Path& path);

  std::vector<std::unordered_map<u32, Plane>> frames_;  // beside Warp::frames; by register and plane
  Path running_;
  std::vector<Path> waiting_;
  std::array<Path, kWarpSize> last_paths_;
};

}  // namespace warpsim::debug
