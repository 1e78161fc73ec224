#include "sim/core/prefetcher.h"

namespace warpsim {
namespace {

class NoPrefetch final : public Prefetcher {
 public:
  NoPrefetch(const PolicySetup& /*setup*/, const Shape& /*shape*/) {}
  void on_load(const Request& /*load*/, bool /*hit*/) override {}
};

const RegisterPolicy<NoPrefetch> kNoPrefetch{{"none", "Fetch only what is asked for"}};

}  // namespace
}  // namespace warpsim
