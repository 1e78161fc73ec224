// What warpsim_torch/library.py calls, through ctypes. Those that can fail return a cudaError_t.
#include <algorithm>

#include "frontend/cuda/rehearsal.h"
#include "frontend/cuda/stand_ins.h"
#include "frontend/torch/value_process.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace warpsim::pytorch {

// Bytes at an offset from one of the call's addresses; or, with kNoTensor, at that address.
struct Stretch {
  static constexpr u32 kNoTensor = ~0U;
  u64 offset;
  u64 bytes;
  u32 tensor;
  bool is_read;
  bool is_written;
};

struct LoopOfPlan {
  s32 parameter_offset;  // negative for the grid
  u32 stride;
  u32 least;
};

template <class T>
struct List {
  const T* items;
  size_t count;
  const T* begin() const { return items; }
  const T* end() const { return items + count; }
};

// A KernelPlan that serves every call with the same shapes.
struct PlannedLaunch {
  const char* module;
  const char* kernel;
  Dim3 grid;
  Dim3 block;
  Dim3 cluster;
  u32 shared_bytes;
  List<u8> parameters;
  List<Stretch> operands;
  List<LoopOfPlan> loops;
};

struct PlannedOperator {
  const char* name;
  List<PlannedLaunch> launches;
};

namespace {

// Never destroyed, since work that is still queued at the program's exit needs it.
ValueProcess* value_process = nullptr;

thread_local Rehearsal last_rehearsal;

std::vector<StandIn::Operand> place(const List<Stretch>& stretches, const u64* addresses) {
  std::vector<StandIn::Operand> operands;
  operands.reserve(stretches.count);
  for (const auto& [offset, bytes, tensor, is_read, is_written] : stretches)
    operands.push_back({offset + (tensor == Stretch::kNoTensor ? 0 : addresses[tensor]), bytes, is_read, is_written});
  return operands;
}

KernelPlan place(const PlannedLaunch& launch, const u64* addresses) {
  KernelPlan plan{launch.module,
                  launch.kernel,
                  launch.grid,
                  launch.block,
                  launch.cluster,
                  launch.shared_bytes,
                  {launch.parameters.begin(), launch.parameters.end()},
                  place(launch.operands, addresses)};
  for (const auto& [offset, stride, least] : launch.loops)
    plan.loops.push_back({offset < 0 ? std::nullopt : std::optional<u32>(offset), stride, least});
  return plan;
}

}  // namespace

extern "C" {

const char* warpsim_torch_mode() {
  Mode mode{};
  with_context([&](Context& c) { mode = c.session().options().mode; });
  return kModeNames[static_cast<size_t>(mode)].data();  // a literal
}

u32 warpsim_torch_compute_capability() {
  u32 capability = 0;
  with_context([&](Context& c) { capability = c.config().compute_capability; });
  return capability;
}

// Some of the program cannot be simulated.
void warpsim_torch_refuse(const char* message) {
  with_context([&](Context& c) {
    c.session().say_once(message);
    c.session().note_bad_input();
  });
}

void warpsim_torch_connect(int socket, int memory_file) {
  with_context([&](Context& c) {
    const auto is_from_malloc = [&c](u64 address) { return c.state().allocations.find(address) != nullptr; };
    value_process = new ValueProcess(socket, memory_file, is_from_malloc);
  });
}

// Gives its number, or 0 if there is no device.
u32 warpsim_torch_add_origin(const char* json) {
  static u32 count = 0;
  u32 number = 0;
  const auto add = [&](Context& c) {
    c.driver();
    c.session().journal().note_origin(json);
    number = ++count;
  };
  with_context(add, Api::runtime_13);
  return number;
}

void warpsim_torch_set_origin(u32 number) { caller().origin = number; }

void warpsim_torch_set_copies_only_take_time(bool is_so) { caller().copies_only_take_time = is_so; }

void warpsim_torch_begin_rehearsal() { rehearsals().emplace_back(); }

// Gives what it met, as the bits that library.py names. Its stand-ins also count for the rehearsal around it.
u32 warpsim_torch_end_rehearsal() {
  const Rehearsal& ended = last_rehearsal = std::move(rehearsals().back());
  rehearsals().pop_back();
  if (!rehearsals().empty()) {
    std::ranges::copy(ended.stand_ins, std::back_inserter(rehearsals().back().stand_ins));
    rehearsals().back().has_inner_work |= ended.has_inner_work || !ended.seen.empty();
  }
  return (ended.has_closed_launch ? 1U : 0U) | (ended.seen.empty() ? 0U : 2U) | (ended.reads_back ? 4U : 0U) |
         (ended.stand_ins.empty() ? 0U : 8U) | (ended.has_inner_work ? 16U : 0U);
}

// These two are of the rehearsal that this thread ended last.
List<Rehearsal::Seen> warpsim_torch_seen() { return {last_rehearsal.seen.data(), last_rehearsal.seen.size()}; }

cudaError_t warpsim_torch_queue_stand_ins(cudaStream_t stream, bool with_values) {
  const auto queue = [&](Context& c) {
    for (Operation& operation : std::exchange(last_rehearsal.stand_ins, {})) {
      if (auto& stand_in = std::get<Launch>(operation.work).stand_in; !with_values)
        stand_in = std::make_shared<const StandIn>(StandIn{stand_in->name, stand_in->operands, stand_in->loops});
      c.streams().enqueue(c.stream(stream), std::move(operation));
    }
  };
  return with_context(queue, Api::runtime_13);
}

// Null if the address is in no allocation.
void* warpsim_torch_host_address(u64 address) {
  void* host = nullptr;
  with_context([&](Context& c) {
    if (const Region* region = c.driver().memory().find(address)) host = region->host_of(address);
  });
  return host;
}

// If there is a job, the value process is given it, and the tensors, when the first launch's turn comes. That
// holds in estimate mode too.
cudaError_t warpsim_torch_queue(cudaStream_t stream, const PlannedOperator* planned, const u64* addresses,
                                const char* job, size_t job_bytes, const List<Stretch>* tensors,
                                const u64* tensor_addresses) {
  const auto queue = [&](Context& c) {
    std::vector<KernelPlan> plans;
    for (const PlannedLaunch& launch : planned->launches) plans.push_back(place(launch, addresses));
    decltype(StandIn::compute) compute;
    if (job != nullptr) {
      compute = [text = std::string(job, job_bytes), operands = place(*tensors, tensor_addresses)](
                    const AddressSpace& memory, Workers&) { value_process->run(memory, text, operands); };
    }
    launch_stand_ins(c, stream, planned->name, plans, std::move(compute), true);
  };
  return with_context(queue, Api::runtime_13);
}

// A job with no tensors, which takes no time and is not captured. It is done when the stream gets to it.
cudaError_t warpsim_torch_tell(cudaStream_t stream, const char* job, size_t job_bytes) {
  const auto tell = [&](Context& c) {
    const auto run = [text = std::string(job, job_bytes), &memory = c.driver().memory()](u32) {
      value_process->run(memory, text, {});
      return true;
    };
    c.driver().submit(c.stream(stream).id, HostCall{run, false}, {}, 0);
  };
  return with_context(tell, Api::runtime_13);
}

}  // extern "C"

}  // namespace warpsim::pytorch
