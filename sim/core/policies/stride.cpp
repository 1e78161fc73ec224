// When one warp's load has moved by the same number of lines twice running, fetch where it is going.
#include "sim/core/prefetcher.h"

namespace warpsim {
namespace {

class Stride final : public Prefetcher {
 public:
  Stride(const PolicySetup& setup, const Shape& shape)
      : is_in_l2_(shape.level == 2),
        degree_(static_cast<u32>(setup.parameter("degree"))),
        streams_(static_cast<size_t>(setup.parameter("entries"))),
        wished_(setup.counter("lines_wished")) {}

  void on_load(const Request& load, bool /*hit*/) override {
    const u64 key = (is_in_l2_ ? u64{load.from.sm} << 48U : 0) | u64{load.from.pc} << 16U | load.from.warp;
    Stream& stream = streams_[(key * 0x9e3779b97f4a7c15 >> 32U) % streams_.size()];
    if (stream.key != key) {
      stream = {key, load.time, load.line};
      return;
    }
    // The lines of one access come together, and the first stands for them in learning.
    if (stream.time != load.time) {
      const u32 stride = load.line - stream.line;
      stream = {key, load.time, load.line, stride, stride != 0 && stride == stream.stride};
    }
    for (u32 ahead = 1; stream.confirmed && ahead <= degree_; ++ahead, ++wished_) {
      wishes.push_back({load.line + ahead * stream.stride, load.sectors});
    }
  }

 private:
  struct Stream {
    u64 key = ~u64{0};
    Cycle time = 0;
    LineNumber line = 0;
    u32 stride = 0;  // wraps, for one that goes down
    bool confirmed = false;
  };

  bool is_in_l2_;  // where the warps of all SMs meet
  u32 degree_;
  std::vector<Stream> streams_;
  u64& wished_;
};

const RegisterPolicy<Stride> kStride{
    {"stride",
     "Follow each warp's loads along a constant stride",
     {{"degree", 2, 1, 64, "Strides to fetch ahead"}, {"entries", 512, 1, 65536, "Loads that it can follow at once"}}}};

}  // namespace
}  // namespace warpsim
