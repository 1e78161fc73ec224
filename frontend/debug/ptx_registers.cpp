#include "frontend/debug/ptx_registers.h"

#include <algorithm>
#include <cstring>

namespace warpsim::debug {
namespace {

constexpr u32 kMostPlanes = 4;

bool still_waits(const Warp& warp, const Path& was) {
  return std::ranges::any_of(warp.paths.all(), [&](const Path& path) {
    return path.pc == was.pc && path.wait != Wait::none && (path.lanes & was.lanes) != 0;
  });
}

}  // namespace

void PtxRegisters::before(const CodeMap& code, const Warp& warp, u32 pc) {
  catch_up(code, warp);
  running_ = warp.paths.current();
  if (frames_.size() <= running_.frame) frames_.resize(running_.frame + 1);
  if (pc == code.program().functions[code.at(pc).function].entry && running_.frame != 0) {
    for (auto& [name, plane] : frames_[running_.frame]) plane.set &= ~running_.lanes;
  }
  for (const u32 lane : Bits{running_.lanes}) last_paths_[lane] = running_;
}

void PtxRegisters::after(const CodeMap& code, const Warp& warp, LaneMask active) {
  running_.lanes = active;
  if (code.at(running_.pc).results.empty() || warp.storage == nullptr) return;
  still_waits(warp, running_) ? waiting_.push_back(running_) : copy_results(code, warp, running_);
}

void PtxRegisters::catch_up(const CodeMap& code, const Warp& warp) {
  std::erase_if(waiting_, [&](const Path& path) {
    if (still_waits(warp, path)) return false;
    if (warp.storage != nullptr) copy_results(code, warp, path);
    return true;
  });
}

void PtxRegisters::copy_results(const CodeMap& code, const Warp& warp, const Path& path) {
  const Op& op = code.program().ops[path.pc];
  const Frame frame = warp.block->executor->frame_of(warp, path);
  const std::vector<Word>& results = code.at(path.pc).results;
  for (u32 i = 0; i < results.size(); ++i) {
    const bool is_flag = results[i].kind == Word::Kind::predicate;
    if (!is_flag && results[i].kind != Word::Kind::reg) continue;
    Plane& plane = frames_[path.frame][results[i].index * kMostPlanes + results[i].plane];
    plane.set |= path.lanes;
    if (!is_flag) row_kernels().copy(plane.values, frame.in(op.result(i)), path.lanes);
    for (const u32 lane : Bits{is_flag ? path.lanes : 0}) plane.values[lane] = frame.test(op.result(i)) >> lane & 1U;
  }
}

std::optional<std::vector<u8>> PtxRegisters::read(u32 frame, u32 index, ptx::Type type, u32 lane) const {
  if (frame >= frames_.size()) return std::nullopt;
  std::vector<u8> bytes(size_t{4} * planes_of(type));
  for (u32 i = 0; i < planes_of(type); ++i) {
    const auto plane = frames_[frame].find(index * kMostPlanes + i);
    if (plane == frames_[frame].end() || (plane->second.set >> lane & 1U) == 0) return std::nullopt;
    std::memcpy(&bytes[size_t{4} * i], &plane->second.values[lane], 4);
  }
  bytes.resize(bytes_of(type));
  return bytes;
}

}  // namespace warpsim::debug
