#include "frontend/device/cuda_device.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "frontend/device/cuda_api.h"

namespace warpsim {
namespace {

using driver_api::Attribute;
using driver_api::Handle;
using driver_api::Library;

constexpr u64 kPortableClusterBlocks = 8;

// CUtensorMapDataType. What the card has no name for moves as unsigned integers of the same width.
int tensor_map_type(ptx::Type type) {
  switch (type) {
    case ptx::Type::s32: return 3;
    case ptx::Type::s64: return 5;
    case ptx::Type::f16: return 6;
    case ptx::Type::f32: return 7;
    case ptx::Type::f64: return 8;
    case ptx::Type::bf16: return 9;
    case ptx::Type::tf32: return 11;
    default: return bytes_of(type) == 8 ? 4 : std::countr_zero(bytes_of(type));
  }
}

int find_card(const Library& cuda, u32 ordinal) {
  if (const auto status = cuda.try_call("cuInit", 0U); status != 0) throw InputError(cuda.describe(status));
  int count = 0, card = 0;
  cuda.call("cuDeviceGetCount", &count);
  if (ordinal >= static_cast<u32>(count)) {
    throw InputError(fmt::format("the driver sees {}, numbered from 0, so none is number {}", count, ordinal));
  }
  cuda.call("cuDeviceGet", &card, static_cast<int>(ordinal));
  return card;
}

class CudaDevice final : public TimedDevice {
 public:
  CudaDevice(Library cuda, u32 ordinal) : cuda_(std::move(cuda)), card_(find_card(cuda_, ordinal)) {
    Handle context = nullptr;
    cuda_.call("cuDevicePrimaryCtxRetain", &context, card_);
    cuda_.call("cuCtxSetCurrent", context);
  }
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;
  // The last release frees all that the context holds. After a fault it may fail, and nothing can be done about that.
  ~CudaDevice() override { cuda_.try_call("cuDevicePrimaryCtxRelease_v2", card_); }  // NOLINT(*-exception-escape)

  std::string name() const override {
    std::array<char, 256> text{};
    cuda_.call("cuDeviceGetName", text.data(), static_cast<int>(text.size() - 1), card_);
    return text.data();
  }

  ModuleHandle load(std::shared_ptr<const ptx::Module> module,
                    const std::map<std::string, u64>& /*allocated*/) override {
    std::array<char, 8192> log{};
    std::array<int, 2> options{driver_api::kJitErrorLog, driver_api::kJitErrorLogBytes};
    std::array<u64, 2> values{reinterpret_cast<u64>(log.data()), log.size() - 1};
    Handle handle = nullptr;
    const auto status =
        cuda_.try_call("cuModuleLoadDataEx", &handle, module->source.text.c_str(), 2U, options.data(), values.data());
    if (status != 0) {
      throw InputError(fmt::format("the real GPU cannot load '{}': {}", module->source.name, cuda_.describe(status)),
                       log.data());
    }
    modules_.push_back({handle, {}});
    return {static_cast<u32>(modules_.size() - 1)};
  }

  DeviceSpan symbol(ModuleHandle module, const std::string& name) override {
    DeviceSpan span;
    cuda_.call("cuModuleGetGlobal_v2", &span.address, &span.bytes, modules_.at(module.index).handle, name.c_str());
    return span;
  }

  u64 allocate(u64 bytes, const std::string& /*name*/) override {
    u64 address = 0;
    cuda_.call("cuMemAlloc_v2", &address, std::max<u64>(bytes, 1));
    return address;
  }
  void release(u64 address) override { cuda_.call("cuMemFree_v2", address); }

  // These three use the legacy default stream, which waits for ours as ours wait for it.
  void copy_to_device(u64 address, std::span<const u8> bytes) override {
    if (!bytes.empty()) cuda_.call("cuMemcpyHtoD_v2", address, bytes.data(), bytes.size());
  }
  void copy_to_host(std::span<u8> bytes, u64 address) override {
    if (!bytes.empty()) cuda_.call("cuMemcpyDtoH_v2", bytes.data(), address, bytes.size());
  }
  void fill(u64 address, u8 value, u64 bytes) override {
    if (bytes != 0) cuda_.call("cuMemsetD8_v2", address, value, bytes);
  }

  std::vector<u8> encode(const TensorMap& map) override {
    if (const std::string problem = find_tensor_map_problem(map); !problem.empty()) throw InputError(problem);
    alignas(128) std::array<u8, 128> bytes{};
    std::array<u32, TensorMap::kMaxRank> box{}, element_strides{};
    std::ranges::copy(map.box, box.begin());
    std::ranges::copy(map.element_strides, element_strides.begin());
    const int swizzle = static_cast<int>(std::bit_width(map.swizzle_bytes / 32U));
    constexpr int kNoInterleave = 0, kNoPromotion = 0;
    cuda_.call("cuTensorMapEncodeTiled", bytes.data(), tensor_map_type(map.type), u32{map.rank}, map.address,
               map.dims.data(), map.strides.data(), box.data(), element_strides.data(), kNoInterleave, swizzle,
               kNoPromotion, map.fill_with_nan ? 1 : 0);
    return {bytes.begin(), bytes.end()};
  }

  void launch(const LaunchRequest& request) override {
    Handle function = function_for(request);
    std::vector<const void*> arguments;
    arguments.reserve(request.arguments.size());
    for (const std::vector<u8>& argument : request.arguments) arguments.push_back(argument.data());
    const Dim3 &grid = request.grid, &block = request.block;
    constexpr int kStackLimit = 0, kHeapLimit = 2, kCarveOutAttribute = 9;
    if (request.stack_bytes) cuda_.call("cuCtxSetLimit", kStackLimit, u64{*request.stack_bytes});
    if (request.heap_bytes && std::exchange(heap_bytes_, request.heap_bytes) != request.heap_bytes) {
      cuda_.call("cuCtxSetLimit", kHeapLimit, *request.heap_bytes);  // which fails once the heap has been used
    }
    if (request.carve_out_percent)
      cuda_.call("cuFuncSetAttribute", function, kCarveOutAttribute, *request.carve_out_percent);
    if (request.cooperative) {
      if (request.cluster) throw InputError("a cooperative launch with clusters cannot be run on a real GPU");
      return cuda_.call("cuLaunchCooperativeKernel", function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                        request.dynamic_shared_bytes, stream_numbered(request.stream), arguments.data());
    }
    if (!request.cluster) {
      return cuda_.call("cuLaunchKernel", function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                        request.dynamic_shared_bytes, stream_numbered(request.stream), arguments.data(), Handle{});
    }
    driver_api::ClusterAttribute cluster{.blocks = *request.cluster};
    const driver_api::LaunchConfig config{
        grid, block, request.dynamic_shared_bytes, stream_numbered(request.stream), &cluster, 1};
    cuda_.call("cuLaunchKernelEx", &config, function, arguments.data(), Handle{});
  }

  void synchronize() override { cuda_.call("cuCtxSynchronize"); }

  bool is_simulated() const override { return cuda_.is_our_drop_in(); }

  std::string bus_id() const override {
    std::array<char, 64> text{};
    cuda_.call("cuDeviceGetPCIBusId", text.data(), static_cast<int>(text.size() - 1), card_);
    return text.data();
  }

  DeviceProperties properties() const override {
    const auto get = [this](Attribute attribute) {
      int value = 0;
      cuda_.call("cuDeviceGetAttribute", &value, attribute, card_);
      return static_cast<u64>(value);
    };
    u64 memory_size = 0;
    cuda_.call("cuDeviceTotalMem_v2", &memory_size, card_);
    return {
        .name = name(),
        .compute_capability = 10 * get(Attribute::major) + get(Attribute::minor),
        .sm_count = get(Attribute::sm_count),
        .clock_khz = get(Attribute::clock_khz),
        .threads_per_sm = get(Attribute::threads_per_sm),
        .threads_per_block = get(Attribute::threads_per_block),
        .blocks_per_sm = get(Attribute::blocks_per_sm),
        .registers_per_sm = get(Attribute::registers_per_sm),
        .shared_per_sm = get(Attribute::shared_per_sm),
        .shared_per_block = get(Attribute::shared_per_block),
        .shared_per_block_opt_in = std::max(get(Attribute::shared_per_block), get(Attribute::shared_per_block_opt_in)),
        .shared_reserved_per_block = get(Attribute::shared_reserved_per_block),
        .l2_size = get(Attribute::l2_size),
        .memory_size = memory_size,
        .memory_clock_khz = get(Attribute::memory_clock_khz),
        .memory_bus_bits = get(Attribute::memory_bus_bits),
        .copy_engines = get(Attribute::copy_engines)};
  }

  double now_ns() const override {
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - opened_).count();
  }

  void prepare(const LaunchRequest& request) override { function_for(request); }

  std::span<u8> allocate_pinned(u64 bytes) override {
    u8* memory = nullptr;
    cuda_.call("cuMemAllocHost_v2", &memory, bytes);
    return {memory, bytes};
  }
  void queue_copy(u64 to, u64 from, u64 bytes, u32 stream) override {
    cuda_.call("cuMemcpyAsync", to, from, bytes, stream_numbered(stream));
  }

  void record_event(u32 event) override {
    Handle& handle = events_[event];
    if (handle == nullptr) cuda_.call("cuEventCreate", &handle, 0U);
    cuda_.call("cuEventRecord", handle, stream_numbered(0));
  }
  double elapsed_ns(u32 first, u32 second) override {
    float ms = 0;
    cuda_.call("cuEventSynchronize", events_.at(second));
    cuda_.call("cuEventElapsedTime", &ms, events_.at(first), events_.at(second));
    return ms * 1e6;
  }

 private:
  struct Function {
    Handle handle = nullptr;
    u32 shared_bytes_allowed = 0;
  };
  struct Module {
    Handle handle = nullptr;
    std::map<std::string, Function> functions;
  };

  // Opts in to whatever the launch asks for, as the simulated device does.
  Handle function_for(const LaunchRequest& request) {
    Module& module = modules_.at(request.module.index);
    Function& function = module.functions[request.kernel];
    if (function.handle == nullptr) {
      cuda_.call("cuModuleGetFunction", &function.handle, module.handle, request.kernel.c_str());
    }
    if (request.dynamic_shared_bytes > function.shared_bytes_allowed) {
      cuda_.call("cuFuncSetAttribute", function.handle, driver_api::kMaxDynamicShared,
                 static_cast<int>(request.dynamic_shared_bytes));
      function.shared_bytes_allowed = request.dynamic_shared_bytes;
    }
    if (request.cluster && request.cluster->volume() > kPortableClusterBlocks) {
      cuda_.call("cuFuncSetAttribute", function.handle, driver_api::kNonPortableClusters, 1);
    }
    return function.handle;
  }

  Handle stream_numbered(u32 number) {
    Handle& stream = streams_[number];
    if (stream == nullptr) cuda_.call("cuStreamCreate", &stream, 0U);
    return stream;
  }

  Library cuda_;
  int card_;
  std::vector<Module> modules_;
  std::optional<u64> heap_bytes_;
  std::map<u32, Handle> streams_;
  std::map<u32, Handle> events_;
  std::chrono::steady_clock::time_point opened_ = std::chrono::steady_clock::now();
};

}  // namespace

std::unique_ptr<TimedDevice> open_real_device(u32 ordinal) {
  try {
    Library cuda("libcuda.so.1");
    if (cuda.is_our_drop_in()) throw InputError("libcuda.so.1 is warpsim's own here, as under 'warpsim exec'");
    return std::make_unique<CudaDevice>(std::move(cuda), ordinal);
  } catch (const InputError& error) {
    throw InputError("no real GPU is available: " + error.cause(),
                     "this needs an NVIDIA card and its driver; 'compare' with stored traces and "
                     "'calibrate --simulated' need neither");
  }
}

std::unique_ptr<TimedDevice> open_cuda_device(const std::string& library, u32 ordinal) {
  return std::make_unique<CudaDevice>(Library(library), ordinal);
}

}  // namespace warpsim
