#include "sim/power/events.h"

namespace warpsim {
namespace {

using Event = EnergyEvent;

// Assumed: a tensor core's fp64 multiply-add costs half of a lane's, as it does twice as many in the same time.
constexpr double kLanesPerTensorFp64 = 0.5;

class EventCounter {
 public:
  explicit EventCounter(const LaunchResult& result) : counters_(result.counters) {}

  void add(Event event, double times) { events[event].base += times; }
  void add(Event event, double times, Signal signal) {
    const double sampled = of(sampled_bits(signal));
    add(event, times);
    events[event].data += times * (sampled > 0 ? 2 * of(toggled_bits(signal)) / sampled : 1);
  }
  double of(Count count) const { return static_cast<double>(counters_[count]); }

  void add_instruction(const MachineInstruction& instruction, const InstructionCounters& counted) {
    const auto times = static_cast<double>(counted.executed), lanes = static_cast<double>(counted.active_lanes);
    const double multiply_adds = times * multiply_adds_of(instruction.detail);
    const double operands =
        lanes * static_cast<double>(std::popcount(instruction.general_reads) + instruction.writes.size());
    add(Event::instruction, times);
    if (const std::optional<Signal> signal = pipe_signal_of(instruction.op_class)) {
      constexpr std::array<Event, kPipeSignals> kLaneEvents{Event::fp32, Event::alu,  Event::multiply,
                                                            Event::fp16, Event::fp64, Event::transcendental};
      add(kLaneEvents[static_cast<size_t>(*signal)], lanes, *signal);
      return add(Event::operand, operands, *signal);
    }
    switch (instruction.op_class) {
      case OpClass::tensor: return add(Event::mma, multiply_adds, Signal::tensor);
      case OpClass::tensor_fp64: return add(Event::fp64, multiply_adds * kLanesPerTensorFp64, Signal::fp64);
      case OpClass::memory:
      case OpClass::shuffle: return add(Event::operand, operands, counted.sectors != 0 ? Signal::read : Signal::shared);
      default: return;
    }
  }

  void add_traffic() {
    const double shared =
        of(Count::shared_load_passes) + of(Count::shared_store_passes) + of(Count::shared_atomic_passes);
    // The passes of a conflict each use some of the banks, and between them move no more bits than one.
    const double conflicts = of(Count::shared_load_conflicts) + of(Count::shared_store_conflicts);
    add(Event::request,
        of(Count::global_load_requests) + of(Count::global_store_requests) + of(Count::global_atomic_requests));
    add(Event::pass, conflicts);
    add(Event::pass, shared - conflicts, Signal::shared);
    add(Event::pass, of(Count::l1_passes) - shared + of(Count::direct_copy_passes), Signal::read);
    add(Event::pass, of(Count::warpgroup_passes), Signal::tensor);
    add(Event::crossbar, of(Count::sm_read_port_sectors), Signal::read);
    add(Event::crossbar, of(Count::sm_write_port_sectors), Signal::written);
    const double reads = of(Count::l2_read_sectors),
                 writes = of(Count::l2_write_sectors) + of(Count::l2_atomic_sectors);
    add(Event::l2, reads, Signal::read);
    add(Event::l2, writes, Signal::written);
    // Half of all writes cross between two partitions; the rest of what crosses is read.
    const double written_across = std::min(of(Count::l2_fabric_sectors), writes / 2);
    add(Event::fabric, written_across, Signal::written);
    add(Event::fabric, of(Count::l2_fabric_sectors) - written_across, Signal::read);
    add(Event::atomic, of(Count::l2_atomic_sectors));
    add(Event::dram, of(Count::dram_read_sectors), Signal::read);
    add(Event::dram, of(Count::dram_write_sectors), Signal::written);
    add(Event::dram_row, of(Count::dram_row_misses));
  }

  ByEvent events;

 private:
  const Counters& counters_;
};

}  // namespace

ByEvent count_energy_events(const Config& config, const LaunchResult& result) {
  EventCounter counter(result);
  counter.add(Event::launch, 1);
  // From the time that they took, since tcgen05 has its shapes in registers.
  counter.add(Event::warpgroup_mma, counter.of(Count::tensor_cycles) * config.sm.warpgroup_fmas_per_cycle,
              Signal::tensor);
  const double l2_ticks = counter.of(Count::l2_input_ticks) + counter.of(Count::l2_data_ticks);
  counter.add(Event::l2_cycle, l2_ticks / FineCycles::kPerCycle * config.l2.clock_mhz / config.sm.clock_mhz);
  counter.add(Event::sm_cycle, counter.of(Count::sm_active_cycles));
  counter.add(Event::block, counter.of(Count::blocks));
  for (size_t pc = 0; pc < result.instructions.size(); ++pc)
    counter.add_instruction(result.launch.program->machine[pc], result.instructions[pc]);
  counter.add_traffic();
  return counter.events;
}

EnergyPart part_of(EnergyEvent event) {
  switch (event) {
    case Event::launch:
    case Event::sm_cycle:
    case Event::block:
    case Event::instruction: return EnergyPart::issue;
    case Event::operand: return EnergyPart::registers;
    case Event::mma:
    case Event::warpgroup_mma: return EnergyPart::tensor;
    case Event::request:
    case Event::pass: return EnergyPart::l1;
    case Event::crossbar:
    case Event::fabric: return EnergyPart::crossbar;
    case Event::l2:
    case Event::l2_cycle:
    case Event::atomic: return EnergyPart::l2;
    case Event::dram:
    case Event::dram_row: return EnergyPart::dram;
    default: return EnergyPart::arithmetic;
  }
}

}  // namespace warpsim
