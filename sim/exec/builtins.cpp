#include "sim/exec/builtins.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/exec/addressing.h"
#include "sim/exec/device_runtime.h"
#include "sim/exec/fault_message.h"
#include "sim/exec/printf_format.h"

namespace warpsim {
namespace {

constexpr size_t kMostPrinted = size_t{256} << 20U;  // by one launch

// A thread's memory as it is at the commit, when nothing lies in a log.
class SettledMemory final : public RuntimeCall::Memory {
 public:
  SettledMemory(const AddressSpace& global, Warp& warp, u32 lane) : global_(global), warp_(warp), lane_(lane) {}

  void read(u64 address, void* to, u64 bytes) const override {
    for (u64 i = 0; i < bytes; ++i) static_cast<u8*>(to)[i] = byte_at(address + i);
  }

  void write(u64 address, const void* from, u64 bytes) const override {
    for (u64 i = 0; i < bytes; ++i) byte_at(address + i) = static_cast<const u8*>(from)[i];
    global_.mark_written(address, bytes);
    if (Checker* checker = warp_.block->executor->checker()) checker->on_runtime_write(warp_, lane_, address, bytes);
  }

 private:
  u8& byte_at(u64 address) const {
    Block& block = *warp_.block;
    std::vector<u8>& parameters = block.grid->launch.parameters;
    if (const u64 at = address - address_map::kLocalWindow; at < 4 * warp_.storage->local.size())
      return warp_.storage->local_byte(lane_, at);
    if (const u64 at = address - address_map::kSharedWindow; at < block.shared.size()) return block.shared[at];
    if (const u64 at = address - address_map::kParamWindow; at < parameters.size()) return parameters[at];
    if (const Region* region = global_.find(address)) return *region->host_of(address);
    throw KernelFault(FaultKind::illegal_address, fmt::format("address {:#x} is in no allocation", address));
  }

  const AddressSpace& global_;
  Warp& warp_;
  u32 lane_;
};

// One thread's view of a call.
class Caller {
 public:
  Caller(Executor& executor, const Op& op, const CallSite& site, u32 lane)
      : executor_(executor),
        warp_(executor.warp()),
        op_(op),
        site_(site),
        lane_(lane),
        base_(warp_.frames[warp_.paths.current().frame].local_base) {}

  u64 argument(size_t i) const {
    if (i >= site_.arguments.size()) {
      executor_.fault(FaultKind::illegal_instruction, op_, lane_, "this call has too few arguments");
    }
    u64 value = 0;
    for (u32 byte = std::min(site_.arguments[i].bytes, 8U); byte-- > 0;) {
      value = value << 8U | warp_.storage->local_byte(lane_, base_ + site_.arguments[i].offset + byte);
    }
    return value;
  }

  void set_result(u64 value) const {
    for (u32 byte = 0; !site_.results.empty() && byte < std::min(site_.results[0].bytes, 8U); ++byte) {
      warp_.storage->local_byte(lane_, base_ + site_.results[0].offset + byte) = static_cast<u8>(value >> (8 * byte));
    }
  }

  u64 read(u64 address, u32 bytes) const {
    u64 value = 0;
    const Place place = locate(executor_, op_, lane_, ptx::Space::generic, address, bytes, 1, AccessKind::load);
    read_bytes(executor_, op_, lane_, place, &value, bytes);
    return value;
  }

  std::string read_string(u64 address, size_t longest = kLongestPrintfField) const {
    std::string text;
    while (text.size() < longest) {
      const auto next = static_cast<char>(read(address + text.size(), 1));
      if (next == '\0') break;
      text += next;
    }
    return text;
  }

  void print() const {
    if (argument(0) == 0) return set_result(~u64{0});
    u64 next = argument(1), count = 0;
    const PrintfArguments arguments{[&](u32 bytes) {
                                      ++count;
                                      next = round_up(next, bytes) + bytes;
                                      return read(next - bytes, bytes);
                                    },
                                    [&](u64 address, size_t longest) { return read_string(address, longest); }};
    executor_.log.defer([&grid = executor_.grid(), text = format_printf(read_string(argument(0)), arguments)] {
      if (grid.printed.size() >= kMostPrinted) return;
      grid.printed += text;
      if (grid.printed.size() >= kMostPrinted)
        grid.warnings.emplace_back("warning: printf output past 256 MiB is dropped");
    });
    set_result(count);
  }

  [[noreturn]] void fail_assertion() const {
    executor_.fault(FaultKind::assertion, op_, lane_,
                    fmt::format("{}:{}: {}: Assertion `{}` failed.", read_string(argument(1)), argument(2),
                                read_string(argument(3)), read_string(argument(0))));
  }

  void allocate() const {
    executor_.log.defer([*this, bytes = argument(0)] {
      set_result(executor_.world().heap.allocate(bytes, warp_.block->grid->launch.heap_bytes));
    });
  }

  void release() const {
    executor_.log.defer([*this, address = argument(0)] {
      std::optional<KernelFault>& fault = warp_.block->grid->fault;
      if (address == 0 || executor_.world().heap.release(address) || fault) return;
      const std::string cause = fmt::format("free of {:#x}, which malloc did not return or is already free", address);
      fault.emplace(FaultKind::illegal_address, thread_message({warp_, op_, lane_}, "error", cause));
    });
  }

  void call_runtime(const std::string& function) const {
    executor_.log.defer([*this, &function, time = executor_.now()] {
      Grid& grid = *warp_.block->grid;
      if (grid.fault) return;
      World& world = executor_.world();
      const SettledMemory memory(world.memory, warp_, lane_);
      RuntimeCall call{function, {},     grid.launch.id, warp_.block->index, warp_.index * kWarpSize + lane_,
                       time,     memory, world.heap};
      for (const FrameSpan& span : site_.arguments) {
        memory.read(address_map::kLocalWindow + base_ + span.offset, call.arguments.emplace_back(span.bytes).data(),
                    span.bytes);
      }
      try {
        const RuntimeReply reply = grid.launch.runtime->answer(call);
        set_result(reply.value);
        warp_.call_returns = std::max(warp_.call_returns, reply.time);
        if (!reply.warning.empty() && grid.warned_origins.insert(op_.origin).second)
          grid.warnings.push_back("warning: " + reply.warning);
      } catch (const KernelFault& fault) {
        const std::string cause = fmt::format("in {}: {}", function, fault.what());
        grid.fault.emplace(fault.kind(), thread_message({warp_, op_, lane_}, "error", cause));
      }
    });
  }

 private:
  Executor& executor_;
  Warp& warp_;
  const Op& op_;
  const CallSite& site_;
  u32 lane_;
  u32 base_;
};

}  // namespace

void call_builtin(Executor& executor, const Op& op, const LinkedFunction& callee, const CallSite& site,
                  LaneMask active) {
  const Builtin builtin = callee.builtin;
  for (const u32 lane : Bits{active}) {
    const Caller caller(executor, op, site, lane);
    if (builtin == Builtin::vprintf) caller.print();
    if (builtin == Builtin::assert_fail) caller.fail_assertion();
    if (builtin == Builtin::malloc) caller.allocate();
    if (builtin == Builtin::free) caller.release();
    if (builtin == Builtin::device_runtime) caller.call_runtime(callee.name);
  }
  if (builtin != Builtin::vprintf) executor.await_commit();
}

}  // namespace warpsim
