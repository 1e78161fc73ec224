#include "frontend/cuda/grid_runtime.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "frontend/cuda/errors.h"
#include "frontend/cuda/grid_streams.h"
#include "frontend/cuda/launches.h"
#include "frontend/cuda/properties.h"
#include "frontend/cuda/transfers.h"
#include "sim/exec/device_runtime.h"

namespace warpsim::cuda {

namespace {

constexpr u64 kMostParameterBytes = 32764;
constexpr int kDeviceRuntimeVersion = 6000;  // as the card answers under CUDA 13.0

struct ChildShape {
  u64 function = 0;
  Dim3 grid;
  Dim3 block;
  u32 shared_bytes = 0;
};

// What outlasts a call.
struct GridState {
  DeviceWork& device;
  std::shared_ptr<const RuntimeView> view;
  GridStreams streams;
  s32 priority = 0;
  bool is_timed = false;
  std::map<std::pair<u64, u32>, cudaError_t> last_errors;  // by block and thread
  std::map<u64, ChildShape> buffers;                       // with its launch, if that was named first
};

// One call. Each public function is one of CUDA's, whose pointers are the kernel's addresses. One that returns nothing
// gives the kernel its status. Arguments that the card ignores are left out.
class ThreadCall {
 public:
  ThreadCall(GridState& grid, const RuntimeCall& call)
      : grid_(grid),
        call_(call),
        config_(grid.device.driver().config()),
        ns_(config_.clocks().nanoseconds(call.time).count) {}

  template <class Result, class... Parameters>
  RuntimeReply invoke(Result (ThreadCall::*function)(Parameters...)) {
    u64 value = 0;
    try {
      const auto arguments = [this]<size_t... kPlaces>(std::index_sequence<kPlaces...>) {
        return std::tuple{this, argument<Parameters>(kPlaces)...};
      }(std::index_sequence_for<Parameters...>{});
      if constexpr (std::is_void_v<Result>) {
        std::apply(function, arguments);
      } else {
        value = std::apply(function, arguments);
      }
    } catch (const Failure& failure) {
      grid_.last_errors[{call_.block, call_.thread}] = failure.code;
      if (std::is_void_v<Result>) value = failure.code;
    }
    return {value, config_.clocks().nearest_cycle(Nanoseconds(ns_))};
  }

  u64 get_buffer(u64 /*alignment*/, u64 bytes) {
    require(bytes <= kMostParameterBytes);
    return grid_.buffers.try_emplace(grid_.device.take_buffer(bytes)).first->first;
  }
  u64 get_buffer_for(u64 function, Dim3 grid, Dim3 block, u32 shared_bytes) {
    const u64 buffer = get_buffer(0, kernel_at(function).launch.parameters.size());
    grid_.buffers[buffer] = {function, grid, block, shared_bytes};
    return buffer;
  }
  void launch(u64 function, u64 buffer, Dim3 grid, Dim3 block, u32 shared_bytes, u64 stream) {
    if (buffer != 0) give_back(buffer);
    start({function, grid, block, shared_bytes}, buffer, stream);
  }
  void launch_buffer(u64 buffer, u64 stream) { start(give_back(buffer), buffer, stream); }

  void create_stream(u64 out, u32 flags) {
    require(has_only(flags, cudaStreamNonBlocking));
    put(out, grid_.streams.create_stream());
  }
  void destroy_stream(u64 stream) { grid_.streams.destroy_stream(stream); }
  void create_event(u64 out, u32 flags) {
    require((flags & cudaEventDisableTiming) != 0);
    put(out, grid_.streams.create_event());
  }
  void destroy_event(u64 event) { grid_.streams.destroy_event(event); }
  void record(u64 event, u64 stream) { grid_.streams.record(event, name_of(stream)); }
  void wait_for(u64 stream, u64 event) { grid_.streams.wait_for(name_of(stream), event); }

  void allocate(u64 out, u64 bytes) {
    require(bytes != 0);
    const u64 address = call_.heap.allocate(bytes, grid_.view->settings.heap_bytes);
    put(out, address);
    require(address != 0, cudaErrorMemoryAllocation);
  }
  void release(u64 address) { require(address == 0 || call_.heap.release(address)); }

  void copy(u64 to, u64 from, u64 bytes, cudaMemcpyKind kind, u64 stream) {
    copy_2d(to, bytes, from, bytes, bytes, 1, kind, stream);
  }
  void copy_2d(u64 to, u64 to_pitch, u64 from, u64 from_pitch, u64 width, u64 height, cudaMemcpyKind kind, u64 stream) {
    queue_copy({{to, to_pitch}, {from, from_pitch}, {width, height}}, kind, stream);
  }
  void copy_3d(u64 address, u64 stream) {
    cudaMemcpy3DParms p;
    call_.memory.read(address, &p, sizeof p);
    require(p.srcArray == nullptr && p.dstArray == nullptr);
    const Extent extent{p.extent.width, p.extent.height, p.extent.depth};
    queue_copy({side_of(p.dstPtr, p.dstPos, extent), side_of(p.srcPtr, p.srcPos, extent), extent}, p.kind, stream);
  }
  void fill(u64 to, u8 value, u64 bytes, u64 stream) { fill_2d(to, bytes, value, bytes, 1, stream); }
  void fill_2d(u64 to, u64 pitch, u8 value, u64 width, u64 height, u64 stream) {
    queue_fill({{to, pitch}, {width, height}, value}, stream);
  }
  void fill_3d(cudaPitchedPtr to, u8 value, cudaExtent size, u64 stream) {
    const Extent extent{size.width, size.height, size.depth};
    queue_fill({side_of(to, {}, extent), extent, value}, stream);
  }

  void set_condition(u64 handle, u32 value) {
    const std::shared_ptr<Condition> condition = grid_.device.conditions.find(pointer_to(handle));
    if (condition == nullptr)
      throw KernelFault(FaultKind::illegal_address, fmt::format("{:#x} is no conditional handle", handle));
    condition->value = value;
  }

  u64 peek_at_error() {
    const auto found = grid_.last_errors.find({call_.block, call_.thread});
    return found != grid_.last_errors.end() ? found->second : cudaSuccess;
  }
  u64 take_error() {
    const u64 code = peek_at_error();
    grid_.last_errors.erase({call_.block, call_.thread});
    return code;
  }
  u64 error_name(int code) { return text(runtime_error_name(code)); }
  u64 error_string(int code) {
    return text(error_meaning(code) != nullptr ? error_meaning(code) : runtime_error_name(code));
  }

  void get_device(u64 out) { put(out, grid_.view->ordinal); }
  void get_device_count(u64 out) { put(out, grid_.view->visible_devices); }
  void get_version(u64 out) { put(out, kDeviceRuntimeVersion); }
  void get_cache_preference(u64 out) { put(out, grid_.view->settings.cache_preference); }
  void get_bank_size(u64 out) { put(out, cudaSharedMemBankSizeFourByte); }
  void get_limit(u64 out, cudaLimit limit) { put(out, grid_.view->settings.limit(limit)); }
  void get_attribute(u64 out, int attribute) {
    const std::optional<int> value = device_attribute(config_, attribute);
    require(value.has_value());
    put(out, *value);
  }
  void get_kernel_attributes(u64 out, u64 function) {
    // Later versions of the struct are longer, and the kernel may have been built with an earlier one.
    call_.memory.write(out, &kernel_at(function).attributes, offsetof(cudaFuncAttributes, clusterDimMustBeSet));
  }
  void get_occupancy(u64 out, u64 function, int threads, u64 shared_bytes) {
    const RuntimeView::Kernel& kernel = kernel_at(function);
    put(out,
        resident_blocks(config_, kernel.launch, kernel.attributes.maxDynamicSharedSizeBytes, threads, shared_bytes));
  }

 private:
  template <class Value>
  Value argument(size_t place) const {
    if (place >= call_.arguments.size() || call_.arguments[place].size() < sizeof(Value))
      throw KernelFault(FaultKind::illegal_instruction, fmt::format("argument {} is missing or too short", place + 1));
    Value value;
    std::memcpy(&value, call_.arguments[place].data(), sizeof value);
    return value;
  }

  template <class Value>
  void put(u64 address, const Value& value) const {
    call_.memory.write(address, &value, sizeof value);
  }

  u64 text(const char* known) const {
    return grid_.device.address_of_text(known != nullptr ? known : "unrecognized error code");
  }

  GridStreams::Name name_of(u64 stream) const {
    const bool is_per_thread = stream == 0 && call_.function.ends_with("_ptsz");
    return {is_per_thread ? address_of(cudaStreamPerThread) : stream, call_.block, call_.thread};
  }

  const RuntimeView::Kernel& kernel_at(u64 function) const {
    require(grid_.view->kernels.contains(function), cudaErrorInvalidDeviceFunction);
    return grid_.view->kernels.at(function);
  }

  // Its bytes stay until another call takes it.
  ChildShape give_back(u64 buffer) {
    const auto entry = grid_.buffers.extract(buffer);
    require(!entry.empty());
    grid_.device.return_buffer(buffer);
    return entry.mapped();
  }

  void start(const ChildShape& shape, u64 buffer, u64 stream) {
    const RuntimeView::Kernel& kernel = kernel_at(shape.function);
    Launch launch = kernel.launch;
    launch.grid = shape.grid;
    launch.block = shape.block;
    launch.dynamic_shared_bytes = shape.shared_bytes;
    launch.parent = call_.launch;
    // Its blocks go ahead of those that its parent has yet to start.
    launch.priority = grid_.priority - 1;
    require(std::cmp_less_equal(shape.shared_bytes, kernel.attributes.maxDynamicSharedSizeBytes) &&
                !find_launch_problem(config_, launch),
            cudaErrorInvalidConfiguration);
    call_.memory.read(buffer, launch.parameters.data(), launch.parameters.size());
    enqueue(stream, {.type = cudaGraphNodeTypeKernel,
                     .work = std::move(launch),
                     .runtime_view = kernel.calls_runtime ? grid_.view : nullptr});
  }

  void enqueue(u64 stream, Operation operation) {
    ns_ = grid_.streams.enqueue(name_of(stream), std::move(operation), ns_);
  }

  static Pitched side_of(const cudaPitchedPtr& pointer, const cudaPos& place, const Extent& extent) {
    return pointer_side(address_of(pointer.ptr), pointer.pitch, pointer.ysize, place, extent);
  }

  // On the card a kernel does the transfer, and would fault.
  void check_side(const Pitched& side, const Extent& extent, cudaError_t if_rows_overlap) const {
    require(extent.rows == 1 || side.row_pitch >= extent.row_bytes, if_rows_overlap);
    const Region* region = grid_.device.driver().memory().find(side.address);
    if (region != nullptr && region->holds(side.address, span_of(side, extent))) return;
    throw KernelFault(FaultKind::illegal_address, fmt::format("{} bytes at {:#x} are not within one allocation",
                                                              span_of(side, extent), side.address));
  }

  void queue_copy(const Copy& copy, cudaMemcpyKind kind, u64 stream) {
    require(kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
    if (copy.extent.bytes() == 0) return;
    for (const Pitched& side : {copy.to, copy.from}) check_side(side, copy.extent, cudaErrorInvalidPitchValue);
    enqueue(stream, {cudaGraphNodeTypeMemcpy, copy});
  }

  void queue_fill(const Memset& fill, u64 stream) {
    if (fill.extent.bytes() == 0) return;
    check_side(fill.to, fill.extent, cudaErrorInvalidValue);
    enqueue(stream, {cudaGraphNodeTypeMemset, fill});
  }

  GridState& grid_;
  const RuntimeCall& call_;
  const Config& config_;
  double ns_;  // when it returns
};

struct RuntimeFunction {
  RuntimeReply (*answer)(ThreadCall& call);
  bool names_kernel;
};

template <auto kFunction>
RuntimeFunction answered_by(bool names_kernel = false) {
  return {[](ThreadCall& call) { return call.invoke(kFunction); }, names_kernel};
}

// The manual gives PTX the name cudaLaunchDevice, and nvcc calls that __cudaCDP2LaunchDevice. Null if there is none.
const RuntimeFunction* find_function(std::string_view name) {
  static const std::unordered_map<std::string_view, RuntimeFunction> kFunctions{
      {"GetParameterBuffer", answered_by<&ThreadCall::get_buffer>()},
      {"GetParameterBufferV2", answered_by<&ThreadCall::get_buffer_for>(true)},
      {"LaunchDevice", answered_by<&ThreadCall::launch>(true)},
      {"LaunchDeviceV2", answered_by<&ThreadCall::launch_buffer>()},
      {"StreamCreateWithFlags", answered_by<&ThreadCall::create_stream>()},
      {"StreamDestroy", answered_by<&ThreadCall::destroy_stream>()},
      {"StreamWaitEvent", answered_by<&ThreadCall::wait_for>()},
      {"EventCreateWithFlags", answered_by<&ThreadCall::create_event>()},
      {"EventDestroy", answered_by<&ThreadCall::destroy_event>()},
      {"EventRecord", answered_by<&ThreadCall::record>()},
      {"Malloc", answered_by<&ThreadCall::allocate>()},
      {"Free", answered_by<&ThreadCall::release>()},
      {"MemcpyAsync", answered_by<&ThreadCall::copy>()},
      {"Memcpy2DAsync", answered_by<&ThreadCall::copy_2d>()},
      {"Memcpy3DAsync", answered_by<&ThreadCall::copy_3d>()},
      {"MemsetAsync", answered_by<&ThreadCall::fill>()},
      {"Memset2DAsync", answered_by<&ThreadCall::fill_2d>()},
      {"Memset3DAsync", answered_by<&ThreadCall::fill_3d>()},
      {"GraphSetConditional", answered_by<&ThreadCall::set_condition>()},
      {"PeekAtLastError", answered_by<&ThreadCall::peek_at_error>()},
      {"GetLastError", answered_by<&ThreadCall::take_error>()},
      {"GetErrorName", answered_by<&ThreadCall::error_name>()},
      {"GetErrorString", answered_by<&ThreadCall::error_string>()},
      {"GetDevice", answered_by<&ThreadCall::get_device>()},
      {"GetDeviceCount", answered_by<&ThreadCall::get_device_count>()},
      {"RuntimeGetVersion", answered_by<&ThreadCall::get_version>()},
      {"DeviceGetCacheConfig", answered_by<&ThreadCall::get_cache_preference>()},
      {"DeviceGetSharedMemConfig", answered_by<&ThreadCall::get_bank_size>()},
      {"DeviceGetLimit", answered_by<&ThreadCall::get_limit>()},
      {"DeviceGetAttribute", answered_by<&ThreadCall::get_attribute>()},
      {"FuncGetAttributes", answered_by<&ThreadCall::get_kernel_attributes>(true)},
      {"OccupancyMaxActiveBlocksPerMultiprocessor", answered_by<&ThreadCall::get_occupancy>(true)},
      {"OccupancyMaxActiveBlocksPerMultiprocessorWithFlags", answered_by<&ThreadCall::get_occupancy>(true)},
  };
  name.remove_prefix(std::string_view(name.starts_with("cuda") ? "cuda" : "__cudaCDP2").size());
  const auto found = kFunctions.find(name.substr(0, name.rfind("_ptsz")));
  return found != kFunctions.end() ? &found->second : nullptr;
}

class GridRuntime final : public DeviceRuntime {
 public:
  explicit GridRuntime(GridState state) : state_(std::move(state)) {}

  RuntimeReply answer(const RuntimeCall& call) override {
    ThreadCall thread_call(state_, call);
    RuntimeReply reply = find_function(call.function)->answer(thread_call);
    if (state_.is_timed && state_.streams.is_over_limit()) {
      reply.warning = fmt::format(
          "more than {} launches from the device are pending at once, so a card may refuse some\n"
          "hint: raise cudaLimitDevRuntimePendingLaunchCount",
          state_.view->settings.pending_launches);
    }
    return reply;
  }

  Fence after_grid(double now_ns) {
    for (const auto& [buffer, shape] : std::exchange(state_.buffers, {})) state_.device.return_buffer(buffer);
    return state_.streams.after_grid(now_ns);
  }

 private:
  GridState state_;
};

}  // namespace

RuntimeUse runtime_use_of(const Program& program) {
  RuntimeUse use = RuntimeUse::none;
  for (const LinkedFunction& linked : program.functions) {
    if (linked.builtin != Builtin::device_runtime) continue;
    const RuntimeFunction* function = find_function(linked.name);
    if (function == nullptr) throw Unsupported{"calling " + linked.name + " from a kernel"};
    use = std::max(use, function->names_kernel ? RuntimeUse::with_kernels : RuntimeUse::without_kernels);
  }
  return use;
}

Sequel attach_runtime(Launch& launch, const Operation& operation, DeviceWork& device, u32 label) {
  const HostConfig& host = device.driver().config().host;
  GridStreams streams(device, label, operation.depth, operation.runtime_view->settings.pending_launches,
                      host.child_end_ns + (launch.parent ? 0 : host.parent_end_ns));
  const auto runtime = std::make_shared<GridRuntime>(
      GridState{device, operation.runtime_view, std::move(streams), launch.priority, launch.mode != Mode::functional});
  launch.runtime = runtime;
  return [runtime](double now_ns) { return runtime->after_grid(now_ns); };
}

}  // namespace warpsim::cuda
