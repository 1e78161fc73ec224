#include <algorithm>
#include <cstring>

#include "frontend/device/simulated_device.h"
#include "frontend/optimize/subject.h"
#include "frontend/replay/ptx_substitutes.h"
#include "frontend/workload/run.h"

namespace warpsim {
namespace {

class WorkloadLog final : public LaunchSink {
 public:
  explicit WorkloadLog(const Workload& workload) : workload_(workload) {
    for (const WorkloadLaunch& launch : workload.launches)
      ends_.push_back((ends_.empty() ? 0 : ends_.back()) + launch.repeat);
  }

  void on_launch_end(const LaunchActivity& activity) override {
    const Launch& launch = activity.result.launch;
    const WorkloadLaunch& written = workload_.launches.at(std::ranges::upper_bound(ends_, launch.id) - ends_.begin());
    LaunchNote& note = launches.emplace_back(noter_.note(activity));
    note.module = written.module;
    for (size_t place = 0; place < written.arguments.size(); ++place) {
      for (const AddressPatch& patch : written.arguments[place].patches) {
        if (!patch.tensor_map)
          note.buffers[launch.program->parameters[place].offset + patch.offset] =
              name_of_buffer(workload_.buffers[patch.buffer]);
      }
    }
    // A buffer at a fixed address may be given by that.
    for (u32 offset = 0; offset + sizeof(u64) <= launch.parameters.size(); offset += sizeof(u64)) {
      u64 address = 0;
      std::memcpy(&address, &launch.parameters[offset], sizeof address);
      for (const Buffer& buffer : workload_.buffers) {
        if (buffer.place && address - buffer.place->address < buffer.bytes())
          note.buffers[offset] = name_of_buffer(buffer);
      }
    }
  }

  std::vector<LaunchNote> launches;

 private:
  static const std::string& name_of_buffer(const Buffer& buffer) {
    return buffer.module ? buffer.variable : buffer.name;
  }

  const Workload& workload_;
  std::vector<u64> ends_;  // the id after each launch's last repeat
  LaunchNoter noter_;
};

class RepeatedWorkload final : public OptimizerSubject {
 public:
  RepeatedWorkload(const Workload& workload, const Config& config, SimOptions options)
      : workload_(workload), config_(config), options_(std::move(options)), outputs_(workload.outputs) {
    for (u32 buffer = 0; workload.outputs.empty() && buffer < workload.buffers.size(); ++buffer)
      outputs_.push_back({buffer});
    for (u32 index = 0; index < workload.modules.size(); ++index) original_.modules[index] = workload.modules[index];
    first_run_ = simulate(original_, {}, options_);
  }

  SubjectRun run(const Code& code, const TimedLaunches& timed) override try {
    SimOptions options = options_;
    options.max_cycles = options.max_cycles.value_or(cycle_limit());
    if (timed && timed->empty()) options.max_instructions = instruction_limit();
    return simulate(code, timed, options);
  } catch (const KernelFault& fault) {
    return {fault.what()};
  } catch (const InputError& error) {
    return {error.cause()};
  }

 private:
  SubjectRun simulate(const Code& code, const TimedLaunches& timed, const SimOptions& options) const {
    Workload changed = workload_;
    for (const auto& [index, module] : code.modules) changed.modules[index] = module;
    for (WorkloadLaunch& launch : changed.launches) {
      const auto cap = code.register_caps.find({launch.module, launch.request.kernel});
      std::optional<u32>& known = launch.request.registers;
      if (cap != code.register_caps.end() && known) known = std::min(*known, cap->second);
    }
    WorkloadLog log(workload_);
    u32 launches = 0;
    const auto device = make_simulated_device(config_, options, {&log}, [&](Launch& launch) {
      regroup_threads(launch);
      if (timed && !timed->contains({0, launches})) launch.mode = Mode::functional;
      ++launches;
    });
    WorkloadRun run(changed, *device);
    run.launch();
    SubjectRun result{.launches = std::move(log.launches)};
    for (const Output& output : outputs_) {
      const Buffer& buffer = workload_.buffers[output.buffer];
      const std::span<const u8> bytes = run.read(output.buffer);
      result.outputs.push_back({.name = buffer.name,
                                .type = buffer.type,
                                .tolerance = output.tolerance,
                                .read = [copy = std::vector(bytes.begin(), bytes.end())] { return copy; }});
    }
    return result;
  }

  const Workload& workload_;
  const Config& config_;
  const SimOptions options_;
  std::vector<Output> outputs_;
};

}  // namespace

u64 OptimizerSubject::cycle_limit() const {
  constexpr u64 kLeast = 1'000'000;
  return first_run_.launches.empty() ? kLeast
                                     : 10 * std::ranges::max(first_run_.launches, {}, &LaunchNote::cycles).cycles;
}

u64 OptimizerSubject::instruction_limit() const {
  u64 instructions = 100'000;
  for (const LaunchNote& launch : first_run_.launches) instructions += launch.instructions;
  return 10 * instructions;
}

std::unique_ptr<OptimizerSubject> workload_subject(const Workload& workload, const Config& config, SimOptions options) {
  return std::make_unique<RepeatedWorkload>(workload, config, std::move(options));
}

}  // namespace warpsim
