#include "sim/gpu/gpu.h"

#include "sim/gpu/machine.h"

namespace warpsim {

Gpu::Gpu(const Config& config, const SimOptions& options, AddressSpace& memory)
    : machine_(std::make_unique<Machine>(config, options, memory)) {}
Gpu::~Gpu() = default;

void Gpu::submit(Launch launch, Cycle start) { machine_->submit(std::move(launch), start); }
std::vector<LaunchResult> Gpu::advance(Cycle until) { return machine_->advance(until); }
Cycle Gpu::now() const { return machine_->now(); }
bool Gpu::busy() const { return machine_->busy(); }
void Gpu::note_copy_to(u64 address, u64 bytes) { machine_->note_copy_to(address, bytes); }

}  // namespace warpsim
