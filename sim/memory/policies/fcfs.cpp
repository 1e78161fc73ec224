#include "sim/memory/dram_scheduler.h"

namespace warpsim {
namespace {

class FirstCome final : public DramScheduler {
 public:
  FirstCome(const PolicySetup& /*setup*/, const Shape& /*shape*/) {}
  size_t pick(std::span<const DramRequest> /*window*/, const DramChannel& /*channel*/) override { return 0; }
};

const RegisterPolicy<FirstCome> kFirstCome{{"fcfs", "The oldest request, whatever its row"}};

}  // namespace
}  // namespace warpsim
